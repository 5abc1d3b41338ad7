from hub.harness.adapter import Adapter, Agents, Commands, Skills, Syntax, ToolList
from hub.harness.connection import BEARER_HEADERS, SERVER, Config, Connection, Rule
from hub.harness.headless import MODEL_URL, NO_KEY, TASK, Answer, Api, Headless

_SYNTAX = Syntax(
    all_arguments="$ARGUMENTS",
    first_position=0,
    shell=r"!(?:(?<!\S!)`[^`]+`|(?<=```!))",
    other=r"\$\{CLAUDE_\w+\}",
)
_KEYS = (
    "allowed-tools",
    "argument-hint",
    "arguments",
    "user-invocable",
    "model",
    "effort",
    "context",
    "agent",
)
_RESTRICTIONS = ("disable-model-invocation", "disallowed-tools", "hooks")

ADAPTER = Adapter(
    id="claude-code",
    title="Claude Code",
    folder=".claude",
    signs=("CLAUDE.md", ".mcp.json"),
    user_paths={"CLAUDE.md": ".claude/CLAUDE.md"},
    skills=Skills(
        folders=(".claude/skills",),
        keys=(*_KEYS, "when_to_use", "paths"),
        restrictions=_RESTRICTIONS,
        syntax=_SYNTAX,
        drops=("SPACING",),
        listed_by_folder=True,
    ),
    agents=Agents(
        folders=(".claude/agents",),
        keys=("model", "color", "effort", "skills", "memory", "mcpServers", "background", "initialPrompt"),
        restrictions=("disallowedTools", "permissionMode", "maxTurns", "isolation", "hooks"),
        tool_list=ToolList.COMMAS,
        tools={
            "Read": "read",
            "Write": "write",
            "Edit": "edit",
            "Glob": "glob",
            "Grep": "grep",
            "Bash": "shell",
            "WebFetch": "fetch",
            "WebSearch": "search",
        },
    ),
    commands=Commands(
        folders=(".claude/commands",), keys=_KEYS, restrictions=_RESTRICTIONS, syntax=_SYNTAX, nested=True
    ),
    instructions=("CLAUDE.md", "AGENTS.md"),
    includes=True,
    rules=".claude/rules",
    configs=(".claude/settings.json", ".mcp.json"),
    hook_events={"PreToolUse": "beforeDispatch", "PostToolUse": "afterResult"},
    plugin_manifest=".claude-plugin/plugin.json",
    connection=Connection(
        config=Config((".mcp.json",), (".claude.json",)),
        servers="mcpServers",
        oauth_login="run `claude mcp login hub`",
        entry={"type": "http", "headers": BEARER_HEADERS},
        rules={
            verdict: Rule(("permissions", verdict), f"mcp__{SERVER}__", r"\.")
            for verdict in ("allow", "ask", "deny")
        },
        rules_config=Config((".claude/settings.json",), (".claude/settings.json",)),
        more_configs=(".claude/settings.local.json",),
        mcp_prefix="mcp__",
        notes=("A project's allow rules hold only once you have trusted its folder.",),
    ),
    headless=Headless(
        api=Api(("/v1/messages", "/v1/messages/count_tokens"), "x-api-key", ""),
        arguments=(
            *("--model", "<model>", "--output-format", "stream-json", "--verbose"),
            *("--dangerously-skip-permissions", "-p", f"/<skill> {TASK}"),
        ),
        environment={
            "ANTHROPIC_BASE_URL": MODEL_URL,
            "ANTHROPIC_API_KEY": NO_KEY,
            "ENABLE_TOOL_SEARCH": "false",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **{f"DISABLE_{name}": "1" for name in ("TELEMETRY", "ERROR_REPORTING", "AUTOUPDATER")},
        },
        answer=Answer({"type": "result"}, "result"),
    ),
)
