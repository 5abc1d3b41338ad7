from hub.harness.adapter import SHARED_SKILLS, Adapter, Agents, Skills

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
)
