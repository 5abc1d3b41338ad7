from hub.harness.adapter import SHARED_SKILLS, Adapter, Agents, Skills
from hub.harness.connection import SERVER, TOKEN_VARIABLE, Config, Connection, Rule
from hub.harness.headless import MODEL_URL, TASK, Answer, Api, Headless

ADAPTER = Adapter(
    id="codex",
    title="Codex",
    folder=".codex",
    signs=(SHARED_SKILLS,),
    user_paths={"AGENTS.md": ".codex/AGENTS.md"},
    skills=Skills(
        folders=(".codex/skills",),
        also_reads=(SHARED_SKILLS,),
        prefers_shared=True,
        drops=("BOM", "SYNTAX", "SPACING"),
        policy_file="agents/openai.yaml",
    ),
    agents=Agents(
        folders=(".codex/agents",),
        keys=("model", "model_reasoning_effort", "mcp_servers"),
        restrictions=("sandbox_mode", "approval_policy"),
        closed=True,
        toml_body="developer_instructions",
    ),
    commands=None,
    instructions=("AGENTS.md",),
    configs=(".codex/hooks.json", ".codex/config.toml"),
    hook_events={"PreToolUse": "beforeDispatch", "PostToolUse": "afterResult"},
    plugin_manifest=".codex-plugin/plugin.json",
    connection=Connection(
        config=Config((".codex/config.toml",), (".codex/config.toml",)),
        servers="mcp_servers",
        oauth_login="run `codex mcp login hub`",
        entry={"bearer_token_env_var": TOKEN_VARIABLE},
        rules={
            "allow": Rule(("mcp_servers", SERVER, "tools"), value={"approval_mode": "approve"}),
            "ask": Rule(("mcp_servers", SERVER, "tools"), value={"approval_mode": "prompt"}),
            "deny": Rule(("mcp_servers", SERVER, "disabled_tools")),
        },
        blanket={"default_tools_approval_mode": "approve"},
        notes=("It reads a project's config only once you have trusted the project.",),
    ),
    headless=Headless(
        api=Api(("/responses", "/responses/compact")),
        arguments=(
            *("exec", "--json", "--skip-git-repo-check"),
            *("--dangerously-bypass-approvals-and-sandbox", f"$<skill> {TASK}"),
        ),
        configs={
            ".codex/config.toml": {
                "model": "<model>",
                "model_provider": "runner",
                "check_for_update_on_startup": False,
                "web_search": "disabled",
                "analytics": {"enabled": False},
                "feedback": {"enabled": False},
                "features": {"plugins": False, "apps": False},
                "otel": {"exporter": "none", "metrics_exporter": "none"},
                "model_providers": {
                    "runner": {"name": "runner", "base_url": MODEL_URL, "wire_api": "responses"}
                },
                "projects": {"<workspace>": {"trust_level": "trusted"}},
            }
        },
        server={"required": True},
        answer=Answer({"type": "item.completed", "item.type": "agent_message"}, "item.text"),
    ),
)
