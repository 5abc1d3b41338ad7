import pytest

from tests.cli import Cli
from tests.hub.harness.folders import contents, write
from tests.hub.registry.uploads import publish, skill

SOURCE = {
    ".claude/skills/triage/SKILL.md": skill("triage"),
    ".claude/skills/triage/run.sh": "#!/bin/sh\n",
    ".claude/skills/triage/logo.bin": bytes(range(256)) * 400,
    ".claude/agents/checker.md": skill("checker"),
    ".claude/commands/ops/deploy.md": "Deploy $ARGUMENTS\n",
}
PLUGIN = {
    ".claude-plugin/plugin.json": '{"name": "kit"}',
    "skills/a/SKILL.md": skill("a"),
    "commands/go.md": "Go\n",
}


@pytest.fixture
def cli(hub, tmp_path):
    (tmp_path / "project").mkdir()
    made = Cli(hub, tmp_path / "home")
    made.cwd = tmp_path / "project"
    return made


def installed(cli, name="a"):
    return (cli.cwd / f".pi/skills/{name}/SKILL.md").read_text()


async def test_a_folder_comes_back_identical_through_import_approval_and_install(hub, cli, tmp_path):
    source = write(tmp_path / "source", SOURCE)
    proposal = await cli.json("import", source)
    await cli.refused("SOURCE_NOT_APPROVED", "install", "triage", "--target", "claude-code")
    await cli("approve", proposal["approvalId"], "--yes")
    assert "Name one" in await cli.refused("INVALID_PAYLOAD", "install", "--all")
    (cli.cwd / ".claude").mkdir()
    await cli("install", "--all")
    assert contents(cli.cwd) == contents(source)
    await cli("install", "--check")
    await cli("uninstall", "--all")
    assert list(cli.cwd.iterdir()) == []


async def test_an_invalid_item_is_named_and_can_be_left_out(hub, cli, tmp_path):
    source = write(tmp_path / "source", {"good/SKILL.md": skill("good"), "bad/SKILL.md": "No header"})
    assert "bad/SKILL.md: It has no header" in (await cli("import", source, "--dry-run")).stderr
    await cli.refused("INVALID_PAYLOAD", "import", source)
    assert await hub.admin.get("/v1/assets") == []
    assert "Proposed good" in (await cli("import", source, stdin="y\n", terminal=True)).stdout
    assert (await cli.json("import", source, "--skip-invalid"))["deduplicated"]


async def test_a_bare_install_updates_keeps_pins_and_removes_what_was_disabled(hub, cli):
    ids = await publish(hub, {f"{name}/SKILL.md": skill(name, "One") for name in "abcd"})
    await cli("install", "a", "b", "c", "--target", "pi")
    await publish(hub, {f"{name}/SKILL.md": skill(name, "Two") for name in "ab"})
    await cli("install", "b", "--revision", "1")
    await hub.admin.post(f"/v1/assets/{ids['c']}/disable")
    drift = await cli.run("install", "--check")
    assert (drift.exit_code, [line[:2] for line in drift.stdout.splitlines()]) == (1, ["a:", "c:"])
    report = await cli.json("install")
    assert [report[key] for key in ("installed", "updated", "unchanged", "removed")] == [
        [],
        ["a"],
        ["b"],
        ["c"],
    ]
    assert (installed(cli, "a"), installed(cli, "b")) == (skill("a", "Two"), skill("b", "One"))
    await cli("install", "b", "--unpin")
    assert installed(cli, "b") == skill("b", "Two")


async def test_an_edit_fails_the_check_also_without_a_hub_and_is_kept_until_forced(hub, cli):
    await publish(hub, {"a/SKILL.md": skill("a")})
    await cli("install", "a", "--target", "pi")
    write(cli.cwd, {".pi/skills/a/SKILL.md": "Mine"})
    assert "was edited" in await cli.refused("STATE_CONFLICT", "install")
    token, cli.env["HUB_TOKEN"] = cli.env["HUB_TOKEN"], None
    await cli.refused("STATE_CONFLICT", "install", "--check")
    assert installed(cli) == "Mine"
    cli.env["HUB_TOKEN"] = token
    await cli("install", "--force")
    assert installed(cli) == skill("a")


async def test_a_plugin_is_installed_and_removed_by_its_name(hub, cli, tmp_path):
    await publish(hub, PLUGIN)
    await publish(hub, {"other/SKILL.md": skill("other")})
    report = await cli.json("install", "kit", "--target", "pi", "--user")
    assert sorted(report["installed"]) == ["kit:a", "kit:go"]
    assert (tmp_path / "home/.pi/agent/skills/a/SKILL.md").exists()
    assert sorted((await cli.json("uninstall", "kit", "--user"))["removed"]) == ["kit:a", "kit:go"]


async def test_a_name_in_two_scopes_must_be_told_apart(hub, cli):
    await publish(hub, {"a/SKILL.md": skill("a", "Main")})
    await hub.scope("other")
    await hub.person("admin", "administrator", "other")
    await publish(hub, {"a/SKILL.md": skill("a", "Other")}, scope="other")
    assert "could mean" in await cli.refused("INVALID_PAYLOAD", "install", "a", "--target", "pi")
    await cli("install", "a", "--target", "pi", "--scope", "other")
    assert installed(cli) == skill("a", "Other")
    assert "left as it is" in (await cli("install", "--scope", "main")).stderr


async def test_search_history_diffs_and_deliveries(hub, cli):
    await publish(hub, {"a/SKILL.md": skill("a", "Old line", "Reads PDF files"), "CLAUDE.md": "Rule\n"})
    await publish(hub, {"a/SKILL.md": skill("a", "New line", "Reads PDF files")})
    assert [row.split()[0] for row in (await cli("assets", "pdf")).stdout.splitlines()] == ["NAME", "a"]
    assert (await cli("asset", "show", "a")).stdout.count("approved") == 2
    changes = (await cli("asset", "diff", "a", "--base", "1", "--to", "2")).stdout
    assert "-Old line" in changes
    assert "+New line" in changes
    await cli("install", "claude", "--target", "gemini")
    assert (await cli("asset", "deliveries", "claude")).stdout.splitlines()[1].split()[:3] == [
        "1",
        "admin",
        "gemini",
    ]
