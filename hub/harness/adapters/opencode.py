from hub.harness.adapter import SHARED_SKILLS, Adapter, Agents, Commands, Skills, Syntax, ToolList
from hub.harness.connection import SERVER, TOKEN_VARIABLE, Config, Connection, Rule
from hub.harness.headless import CHAT, MODEL_URL, NO_KEY, TASK, Answer, Headless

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
    connection=Connection(
        config=Config(
            ("opencode.jsonc", "opencode.json"),
            (".config/opencode/opencode.jsonc", ".config/opencode/opencode.json"),
        ),
        servers="mcp",
        oauth_login="run `opencode mcp auth hub`",
        entry={
            "type": "remote",
            "oauth": False,
            "headers": {"Authorization": f"Bearer {{env:{TOKEN_VARIABLE}}}"},
        },
        rules={
            verdict: Rule(("permission",), f"{SERVER}_", r"\.", verdict)
            for verdict in ("allow", "ask", "deny")
        },
        notes=("It runs a tool that has no rule without asking, so the other writes get no prompt.",),
    ),
    headless=Headless(
        api=CHAT,
        arguments=("run", "--format", "json", "--auto", "--title", "run", "--command", "<skill>", TASK),
        environment={
            "npm_config_offline": "true",
            **{
                f"OPENCODE_DISABLE_{name}": "1"
                for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
            },
        },
        configs={
            ".config/opencode/opencode.json": {
                "model": "runner/<model>",
                "share": "disabled",
                "provider": {
                    "runner": {
                        "npm": "@ai-sdk/openai-compatible",
                        "options": {"baseURL": MODEL_URL, "apiKey": NO_KEY},
                        "models": {"<model>": {}},
                    }
                },
            }
        },
        answer=Answer({"type": "text"}, "part.text"),
    ),
)
