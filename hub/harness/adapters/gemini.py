from hub.harness.adapter import SHARED_SKILLS, Adapter, Agents, Commands, Skills, Syntax, ToolList
from hub.harness.connection import BEARER_HEADERS, SERVER, Config, Connection, Rule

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
    connection=Connection(
        config=Config((".gemini/settings.json",), (".gemini/settings.json",)),
        servers="mcpServers",
        url_key="httpUrl",
        entry={"headers": BEARER_HEADERS},
        rules={
            "allow": Rule(("tools", "allowed"), f"mcp_{SERVER}_"),
            "ask": Rule(("tools", "confirmationRequired"), f"mcp_{SERVER}_"),
            "deny": Rule(("mcpServers", SERVER, "excludeTools")),
        },
        mcp_prefix="mcp_",
        blanket={"trust": True},
        notes=("It reads a project's config only once you have trusted its folder.",),
    ),
)
