from hub.harness.adapter import SHARED_SKILLS, Adapter, Agents, Commands, Skills, Syntax, ToolList

ADAPTER = Adapter(
    id="gemini",
    title="Gemini CLI",
    folder=".gemini",
    signs=("GEMINI.md",),
    user_paths={"GEMINI.md": ".gemini/GEMINI.md"},
    skills=Skills(folders=(".gemini/skills",), also_reads=(SHARED_SKILLS,), drops=("SPACING", "NO_NAME")),
    agents=Agents(
        folders=(".gemini/agents",),
        keys=("model", "kind", "display_name", "temperature", "mcp_servers"),
        restrictions=("max_turns", "timeout_mins"),
        closed=True,
        tool_list=ToolList.LIST,
        tools={
            "read_file": "read",
            "write_file": "write",
            "replace": "edit",
            "glob": "glob",
            "grep_search": "grep",
            "run_shell_command": "shell",
            "web_fetch": "fetch",
            "google_web_search": "search",
        },
    ),
    commands=Commands(
        folders=(".gemini/commands",),
        closed=True,
        toml_body="prompt",
        syntax=Syntax(all_arguments="{{args}}", shell=r"!\{", other=r"@\{[^{}]*\}"),
        nested=True,
    ),
    instructions=("GEMINI.md",),
    includes=True,
    configs=(".gemini/settings.json",),
    hook_events={"BeforeTool": "beforeDispatch", "AfterTool": "afterResult"},
    plugin_manifest="gemini-extension.json",
)
