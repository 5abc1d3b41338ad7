"""Governance from the command line, against a real `hub serve`."""

import os
import signal

from hub import host_door
from store.folder import DataFolder
from tests.cli import Cli
from tests.hubs import PASSWORD, Api, hub_process, local_hub, refused


async def test_host_commands_work_while_the_hub_runs_and_after_a_crash(tmp_path):
    async with hub_process(tmp_path / ("deep" * 30)) as hub:
        cli = Cli(hub, tmp_path)
        await cli("tenant", "add", "other", stdin=PASSWORD)
        await cli.refused("STATE_CONFLICT", "tenant", "add", "Other", stdin=PASSWORD)
        invited = await cli.json("user", "add", "bea", "--role", "administrator")
        await cli.refused("FORBIDDEN_ACTION", "override", invited["approvalId"], "--yes")
        await hub.admin.decide(invited)
        await cli("user", "suspend", "bea")
        removal = await cli.json("role", "revoke", "bea")
        await cli("override", removal["approvalId"], "--yes")
        assert (await cli.json("approvals", removal["approvalId"]))["decisionMode"] == "override"
        hub.stop()
        await cli("reset-password", "admin", stdin="set by the operator")
        hub.start()
        with refused("UNAUTHENTICATED"):
            await hub.admin.get("/v1/whoami")
        await cli("login", "admin", stdin="set by the operator")
        await cli("login", "admin", "--tenant", "other", stdin=PASSWORD)


async def test_a_host_command_works_from_a_folder_that_its_user_may_not_enter(tmp_path, monkeypatch):
    def chdir(path, enter=os.chdir):  # root, who may run the tests, is refused nowhere
        if path == tmp_path:
            raise PermissionError
        enter(path)

    folder = DataFolder(tmp_path / "data")
    async with local_hub(folder.path):
        monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "chdir", chdir)
    reply = await host_door.ask(folder, "reset_password", {"username": "admin", "password": PASSWORD})

    assert reply["username"] == "admin"


async def test_no_password_token_or_invitation_is_kept_or_shown_again(tmp_path):
    async with hub_process(tmp_path / "data") as hub:
        cli, chosen = Cli(hub, tmp_path), ["her first password", "her second password", "typed as a name"]
        invited = await cli.json("user", "add", "ann")
        await cli("approve", invited["approvalId"], "--yes")
        joined = await cli.json("login", "--invitation", stdin=f"{invited['invitation']}\r\n{chosen[0]}\r\n")
        ann = Api(hub.anonymous.http, joined["token"])
        await Cli(hub, tmp_path, ann)("password", "change", stdin=f"{chosen[0]}\n{chosen[1]}\n")
        await cli.refused("UNAUTHENTICATED", "login", chosen[2], stdin=chosen[2])
        agent = await ann.post("/v1/tokens", name="laptop", idempotencyKey="same-key")
        replies = [
            await ann.post("/v1/tokens", name="laptop", idempotencyKey="same-key"),
            await ann.get("/v1/tokens"),
        ]
        renewed = await ann.post("/v1/renew", idempotencyKey="renewal-key")
        paths = ["audit", "events", "notifications", "users", "tasks", f"approvals/{invited['approvalId']}"]
        replies += [await hub.admin.get(f"/v1/{path}") for path in paths]
        files = [path.read_bytes() for path in hub.folder.path.rglob("*") if path.is_file()]
        hub.stop(signal.SIGTERM)
        kept = b"".join([repr(replies).encode(), hub.log.read_bytes(), *files])
        tokens = [hub.admin.token, ann.token, agent["token"], renewed["token"], invited["invitation"]]
        assert b"laptop" in b"".join(files)
        assert [secret for secret in (PASSWORD, *chosen, *tokens) if secret.encode() in kept] == []
