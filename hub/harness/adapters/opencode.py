from hub.harness.adapter import SHARED_SKILLS, Adapter, Agents, Commands, Skills, Syntax, ToolList

ADAPTER = Adapter(
    id="opencode",
    title="OpenCode",
    folder=".opencode",
    signs=("opencode.json", "opencode.jsonc"),
    user_paths={".opencode": ".config/opencode", "AGENTS.md": ".config/opencode/AGENTS.md"},
    skills=Skills(
        folders=(".opencode/skills", ".opencode/skill"),
        also_reads=(SHARED_SKILLS, ".claude/skills"),
        drops=("BRACKETS", "SYNTAX", "SPACING", "NO_NAME"),
    ),
    agents=Agents(
        folders=(".opencode/agents", ".opencode/agent"),
        keys=("model", "color", "temperature", "top_p", "hidden"),
        restrictions=("permission", "permissions", "steps", "maxSteps", "disable"),
        closed=True,  # it sends unknown keys to the model's provider
        fixed={"mode": "subagent"},
        tool_list=ToolList.SWITCHES,
        tools={
            "read": "read",
            "edit": "edit write",  # one permission covers both
            "glob": "glob",
            "grep": "grep",
            "bash": "shell",
            "webfetch": "fetch",
            "websearch": "search",
        },
        named_by_file=True,
    ),
    commands=Commands(
        folders=(".opencode/commands", ".opencode/command"),
        keys=("model", "subtask"),
        restrictions=("agent",),
        syntax=Syntax(
            all_arguments="$ARGUMENTS", first_position=1, last_position_takes_rest=True, shell=r"!`[^`]+`"
        ),
        nested=True,
    ),
    instructions=("AGENTS.md", "CLAUDE.md"),
    configs=("opencode.json", "opencode.jsonc"),
)
