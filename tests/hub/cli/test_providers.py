import json
import tomllib

from store.profiles import Profiles
from tests.hubs import PASSWORD

SECRET = "a-long-upstream-secret"


def profiles_of(hub):
    return [path.name for path in hub.folder.profiles.glob("*.toml")]


async def test_a_command_is_registered_approved_and_switched(cli, hub, upstream):
    command = upstream.stdio()["command"]
    done = await cli("provider", "add", "up", "--yes", "--shared", "--env", "A=b=c", "--", *command)
    assert "The echo tool." in done.stdout
    written = tomllib.loads((hub.folder.profiles / "up.toml").read_text())
    assert written == {"command": command, "env": {"A": "b=c"}, "shared": True}
    assert "up.echo" in (await cli("tools")).stdout

    await cli("provider", "disable", "up")
    assert await cli.json("tools") == []
    assert "disabled" in (await cli("provider", "list")).stdout
    await cli("provider", "activate", "up")
    assert await cli.json("tools")
    await cli.refused("TARGET_NOT_FOUND", "provider", "disable", "down")


async def test_a_relative_path_means_what_it_meant_where_it_was_typed(cli, hub, upstream, tmp_path):
    *program, _folder = upstream.stdio()["command"]
    await cli("provider", "add", "up", "--yes", "--", *program, "upstream")
    await cli("call", "up.write", '{"value": "here"}')
    assert upstream.effects == ["here"]


async def test_another_user_writes_nothing_that_the_hub_could_not_read(cli, hub, monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: hub.folder.path.stat().st_uid + 1)
    line = await cli.refused("FORBIDDEN_ACTION", "provider", "add", "up", "--yes", "--", "true")
    assert ("as that user" in line, profiles_of(hub)) == (True, [])


async def test_a_needed_secret_is_read_from_stdin_and_never_shown(cli, hub, upstream):
    add = "provider", "add", "up", "--yes", "--url", upstream.http("--bearer", SECRET)["url"]
    assert "Pipe it to stdin" in await cli.refused("INVALID_PAYLOAD", *add)
    await cli.refused("SOURCE_LOGIN_EXPIRED", *add, stdin="the-wrong-secret")
    assert profiles_of(hub) == []

    assert SECRET not in (await cli(*add, stdin=f"{SECRET}\n")).output
    assert (await cli("call", "up.echo", '{"text": "hi"}')).stdout == "hi\n"


async def test_a_failure_keeps_a_profile_that_was_there_before(cli, hub, upstream):
    Profiles(hub.folder.profiles).write("up", upstream.stdio())
    (upstream.folder / "fail").touch()
    await cli.refused("SOURCE_UNREACHABLE", "provider", "add", "up", "--", *upstream.stdio()["command"])
    assert profiles_of(hub) == ["up.toml"]


async def test_wrong_forms_are_refused_before_anything_is_written(cli, hub, tmp_path):
    add = "provider", "add", "up"
    assert "exactly one" in await cli.refused("INVALID_PAYLOAD", *add)
    assert "--shared" in await cli.refused("INVALID_PAYLOAD", *add, "--profile", "up", "--shared")
    assert "exact version" in await cli.refused("INVALID_PROFILE", *add, "--", "npx", "some-server")
    assert "--data" in await cli.refused("INVALID_PROFILE", *add, "--data", tmp_path / "other", "--", "true")
    assert profiles_of(hub) == []


async def test_a_profile_with_a_declaration_waits_for_a_decision(cli, hub, upstream, tmp_path):
    Profiles(hub.folder.profiles).write("written", upstream.stdio())
    (tmp_path / "rules.json").write_text(json.dumps({"alias": "short"}), "utf-8-sig")
    proposal = await cli.json("provider", "add", "up", "--profile", "written", "--declaration", "rules.json")
    assert proposal["status"] == "pending"
    assert proposal["approvalId"] in (await cli("approvals")).stdout

    assert "--yes" in await cli.refused("FORBIDDEN_ACTION", "approve", proposal["approvalId"])
    assert (await cli.json("approve", proposal["approvalId"], "--yes"))["status"] == "approved"
    assert "short.echo" in (await cli("tools")).stdout


async def test_with_a_second_administrator_the_request_stays_theirs_to_decide(cli, hub, upstream):
    other = await hub.person("ada", "administrator")
    proposal = await cli.json("provider", "add", "up", "--yes", "--", *upstream.stdio()["command"])
    assert proposal["status"] == "pending"
    for verdict in ("approve", "decline"):
        early = await cli.run(verdict, proposal["approvalId"], terminal=True)
        assert early.stderr == "FORBIDDEN_ACTION: You cannot decide this request. It waits for ada.\n"
    cli.env["HUB_TOKEN"] = other.token
    assert (await cli.json("decline", proposal["approvalId"], "--reason", "No"))["status"] == "declined"


async def test_the_stored_login_approves_only_at_a_terminal_with_the_password(cli, hub, upstream):
    cli.env["HUB_TOKEN"] = None
    await cli("login", stdin=PASSWORD)
    add = "provider", "add", "up", "--url", upstream.http()["url"]
    assert "terminal" in await cli.refused("FORBIDDEN_ACTION", *add, "--yes")
    assert profiles_of(hub) == []

    approve = "approve", (await cli.json(*add, stdin="n\n", terminal=True))["approvalId"]
    await cli.refused("FORBIDDEN_ACTION", *approve, "--yes", stdin=PASSWORD)
    await cli.refused("UNAUTHENTICATED", *approve, stdin="y\na wrong password\n", terminal=True)
    assert (await cli.run(*approve, stdin="n\n", terminal=True)).exit_code == 1
    assert await cli.json("tools") == []

    await cli(*add, stdin=f"y\n{PASSWORD}\n", terminal=True)
    assert await cli.json("tools")
