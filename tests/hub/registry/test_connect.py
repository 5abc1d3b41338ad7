import json
import tomllib

import pytest

from hub.harness.adapters import ADAPTERS
from tests.cli import Cli
from tests.hub.harness.folders import contents, write
from tests.upstreams import tool

READ, DESTROY = {"readOnlyHint": True}, {"destructiveHint": True}
TOOLS = [tool("look", READ), tool("put", {}), tool("drop", DESTROY), tool("audit", READ)]
RULES = {"tools": {"audit": {"minimumRole": "administrator"}}}


@pytest.fixture
async def cli(hub, upstream, tmp_path):
    upstream.set_tools(TOOLS)
    await hub.provider("up", upstream.http(), declaration=RULES)
    made = Cli(hub, tmp_path / "home", await hub.person("mia"))
    made.cwd = write(tmp_path / "project", {"README.md": ""})
    return made


def of_providers(rules):
    return {verdict: [name for name in names if name.startswith("up")] for verdict, names in rules.items()}


def claude_rules(cli):
    return json.loads((cli.cwd / ".claude/settings.json").read_text())["permissions"]


async def test_verdicts_follow_the_role_and_name_no_invisible_tool(hub, cli, upstream):
    await hub.provider("upper", upstream.stdio(), declaration=RULES | {"readers": ["admin"]})
    await hub.scope("other")

    async def verdicts(*person):
        return of_providers(await (await hub.person(*person)).get("/v1/harness/permissions"))

    assert await verdicts("mia") == {"allow": ["up.look"], "ask": ["up.drop"], "deny": ["up.audit"]}
    assert (await verdicts("gus", "guest"))["deny"] == ["up.audit", "up.drop", "up.look", "up.put"]
    assert await verdicts("olga", "member", "other") == {"allow": [], "ask": [], "deny": []}


@pytest.mark.parametrize("where", [(), ("--user",)])
async def test_connecting_again_changes_nothing_and_no_token_is_written(hub, cli, tmp_path, where):
    harnesses = [name for name in ADAPTERS if not where or name != "circle"]
    folder = tmp_path / "home" if where else cli.cwd
    reports = await cli.json("connect", *harnesses, *where)
    first = contents(folder)
    for report in reports:
        entry = first[report["files"][0]][0].decode()
        assert f"{hub.url}/mcp" in entry
        assert "HUB_AGENT_TOKEN" in entry
        assert report["directServers"] == report["oldRules"] == []
    assert cli.env["HUB_TOKEN"] not in str(first)
    await cli("connect", *harnesses, *where)
    assert contents(folder) == first
    assert (await cli.json("import", folder, "--dry-run"))["items"] == []


async def test_connecting_the_user_passes_over_a_harness_that_has_only_project_configs(cli, tmp_path):
    write(tmp_path / "home", {".circle/settings.json": "{}", ".codex/config.toml": ""})
    assert [report["harness"] for report in await cli.json("connect", "--user")] == ["codex"]
    await cli.refused("INVALID_PAYLOAD", "connect", "circle", "--user")


async def test_a_new_role_replaces_the_hubs_rules_and_keeps_ones_own(hub, cli):
    write(
        cli.cwd, {".claude/settings.json": '{"permissions": {"deny": ["Bash(rm *)", "mcp__hub__up_look"]}}'}
    )
    await cli("connect")
    assert claude_rules(cli)["deny"] == ["Bash(rm *)", "mcp__hub__up_look", "mcp__hub__up_audit"]
    assert "mcp__hub__hub_task_status" in claude_rules(cli)["allow"]
    await hub.person("mia", "administrator")
    await cli("connect")
    assert claude_rules(cli)["deny"] == ["Bash(rm *)", "mcp__hub__up_look"]
    assert "mcp__hub__up_audit" in claude_rules(cli)["allow"]


async def test_circle_gets_deny_rules_beside_ones_own(hub, cli):
    own = {"tool": "execute", "pattern": "npm publish *", "effect": "deny"}
    file = write(cli.cwd, {".circle/approvals.json": json.dumps({"rules": [own]})}) / ".circle/approvals.json"
    await cli("connect", "circle")
    denial = {"tool": "hub_up_audit", "pattern": "*", "effect": "deny"}
    assert json.loads(file.read_text()) == {"rules": [own, denial]}
    await hub.person("mia", "administrator")
    await cli("connect", "circle")
    assert json.loads(file.read_text()) == {"rules": [own]}


async def test_toml_keeps_its_comments_and_a_rule_that_a_person_changed(hub, cli):
    own = '# Ours\nmodel = "m" # pinned\n\n[mcp_servers.files]\ncommand = "files" # local\n'
    config = write(cli.cwd, {".codex/config.toml": own}) / ".codex/config.toml"
    await cli("connect", "codex")
    assert config.read_text().startswith(own)
    config.write_text(config.read_text().replace('"approve"', '"prompt"'))
    await hub.person("mia", "administrator")
    [report] = await cli.json("connect", "codex")
    entry = tomllib.loads(config.read_text())["mcp_servers"]["hub"]
    modes = {name: rule["approval_mode"] for name, rule in entry["tools"].items() if name.startswith("up.")}
    assert (modes, entry["disabled_tools"]) == (
        {"up.look": "prompt", "up.drop": "prompt", "up.audit": "approve"},
        [],
    )
    assert "up.look" in str(report["oldRules"])


async def test_what_goes_around_the_hub_is_listed(cli, tmp_path):
    write(tmp_path / "home", {".claude.json": '{"mcpServers": {"mine": {"command": "mine"}}}'})
    files = {
        ".mcp.json": '{"mcpServers": {"github": {"command": "gh"}}}',
        ".claude/settings.local.json": '{"permissions": {"allow": ["Read", "mcp__hub", "mcp__github__merge"]}}',
        ".gemini/settings.json": '{"mcpServers": {"hub": {"headers": {"A": "$HUB_AGENT_TOKEN"}, "trust": true}}}',
    }
    write(cli.cwd, files)
    claude, gemini = await cli.json("connect")
    assert claude["directServers"] == [
        {"name": "github", "file": ".mcp.json"},
        {"name": "mine", "file": "~/.claude.json"},
    ]
    assert [old["rule"] for old in claude["oldRules"]] == [
        "permissions.allow: mcp__hub",
        "permissions.allow: mcp__github__merge",
    ]
    assert [old["rule"] for old in gemini["oldRules"]] == ["mcpServers.hub.trust = true"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ('{"permission": "allow"}', "`permission` must be a table"),
        ('{"mcp": {"hub": {"command": ["other"]}}}', "another server called hub"),
    ],
)
async def test_a_config_that_cannot_be_merged_is_named_and_no_file_changes(cli, text, cause):
    before = contents(write(cli.cwd, {"opencode.json": text}))
    line = await cli.refused("INVALID_PAYLOAD", "connect", "claude-code", "opencode")
    assert "opencode.json" in line
    assert cause in line
    assert contents(cli.cwd) == before
