from hub.harness.adapter import SHARED_SKILLS, Adapter, Commands, Skills, Syntax

SYNTAX = Syntax(all_arguments="$ARGUMENTS", first_position=1, other=r"\$@|\$\{(?:\d+|@|ARGUMENTS):[^{}]*\}")

ADAPTER = Adapter(
    id="pi",
    title="Pi",
    folder=".pi",
    user_paths={".pi": ".pi/agent", "AGENTS.md": ".pi/agent/AGENTS.md"},
    skills=Skills(
        folders=(".pi/skills",),
        also_reads=(SHARED_SKILLS,),
        restrictions=("disable-model-invocation",),
        drops=("COLON", "BRACKETS", "SYNTAX", "SPACING"),
    ),
    agents=None,
    commands=Commands(folders=(".pi/prompts",), keys=("argument-hint",), syntax=SYNTAX),
    instructions=("AGENTS.md", "CLAUDE.md"),
    configs=(".pi/mcp.json",),
)
