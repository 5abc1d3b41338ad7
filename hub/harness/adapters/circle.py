"""From Circle's documentation alone, so every header that it gets is strictly valid."""

from attrs import evolve

from hub.harness.adapter import SHARED_SKILLS, Adapter, Agents, Commands, Skills, ToolList
from hub.harness.adapters import pi
from hub.harness.connection import BEARER_HEADERS, SERVER, Config, Connection, Rule
from hub.harness.headless import CHAT, HUB_URL, MODEL_URL, NO_KEY, TASK, Answer, Headless

ADAPTER = Adapter(
    id="circle",
    title="Circle",
    folder=".circle",
    user_paths={"AGENTS.md": ".circle/AGENTS.md"},
    skills=Skills(
        folders=(".circle/skills", ".agent/skills"),
        also_reads=(SHARED_SKILLS, ".opencode/skills", ".pi/skills", ".claude/skills"),
        restrictions=("hooks",),
        drops=("BOM", "COLON", "BRACKETS", "SYNTAX", "SPACING"),
    ),
    agents=Agents(
        folders=(".circle/agents", ".agents/agents"),
        keys=("model",),
        restrictions=("hooks",),
        tool_list=ToolList.COMMAS,
        tools={
            "read_file": "read",
            "write_file": "write",
            "edit_file": "edit",
            "glob": "glob",
            "grep": "grep",
            "execute": "shell",
            "webfetch": "fetch",
            "websearch": "search",
        },
    ),
    commands=Commands(
        folders=(".circle/commands", ".circle/prompts"),
        keys=("argument-hint",),
        syntax=evolve(pi.SYNTAX, shell=r"!`[^`]+`"),
    ),
    instructions=("AGENTS.md",),
    configs=(".circle/settings.json",),
    hook_events={"PreToolUse": "beforeDispatch", "PostToolUse": "afterResult"},
    connection=Connection(
        config=Config((".mcp.json",), ()),
        servers="mcpServers",
        entry={"type": "http", "headers": BEARER_HEADERS},
        rules={"deny": Rule(("rules",), f"{SERVER}_", r"\.", record={"pattern": "*", "effect": "deny"})},
        rules_config=Config((".circle/approvals.json",), ()),
        notes=(
            "A project cannot express allow or ask. By itself it runs read-only tools and asks before the others.",
            "Trust the folder, and approve the server once.",
        ),
    ),
    headless=Headless(
        api=CHAT,
        arguments=(
            "--mode",
            "json",
            "--extensions",
            "--yolo",
            f"Load the skill <skill> and follow it. {TASK}",
        ),
        configs={
            ".circle/settings.json": {
                "initialized": True,
                "auth": {
                    "protocol": "openai",
                    "base_url": MODEL_URL,
                    "model": "<model>",
                    "api_key_ref": "api_key",
                },
                "mcpServers": {SERVER: {"type": "http", "url": HUB_URL, "headers": BEARER_HEADERS}},
                "trusted_folders": ["<workspace>"],
            },
            ".circle/credentials.json": {"api_key": NO_KEY},
        },
        in_project=False,  # a project's servers wait for a person's approval, but the user's do not
        answer=Answer({"type": "turn_end"}, "answer"),
    ),
)
