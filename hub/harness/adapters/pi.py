from hub.harness.adapter import SHARED_SKILLS, Adapter, Commands, Skills, Syntax
from hub.harness.connection import BEARER_HEADERS, SERVER, Config, Connection, Rule
from hub.harness.headless import CHAT, MODEL_URL, NO_KEY, TASK, Answer, Headless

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
    connection=Connection(
        config=Config((".pi/mcp.json",), (".pi/agent/mcp.json",)),
        servers="mcpServers",
        oauth_login="run `pi mcp login hub`",
        entry={"headers": BEARER_HEADERS, "exposure": "direct"},
        rules={"deny": Rule(("mcpServers", SERVER, "toolExposure"), value="hidden")},
        notes=(
            "It cannot express ask or allow, since it never asks. The hub still holds calls for your confirmation.",
            "It reads a project's config only once you have trusted the project.",
        ),
    ),
    headless=Headless(
        api=CHAT,
        arguments=(
            *("-a", "--provider", "runner", "--model", "<model>", "--mode", "json"),
            *("-p", f"/skill:<skill> {TASK}"),
        ),
        environment={"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1"},
        configs={
            ".pi/agent/models.json": {
                "providers": {
                    "runner": {
                        "baseUrl": MODEL_URL,
                        "api": "openai-completions",
                        "apiKey": NO_KEY,
                        "models": [{"id": "<model>"}],
                    }
                }
            }
        },
        answer=Answer({"type": "message_end", "message.role": "assistant"}, "message.content.text"),
    ),
)
