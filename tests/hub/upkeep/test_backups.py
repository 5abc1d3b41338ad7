import sqlite3
from contextlib import closing

import pytest

from store import blobs
from tests.cli import Cli
from tests.hubs import Api, local_hub, refused, text_of
from tests.upstreams import until

SECRET = "the-upstream-secret"


@pytest.fixture
def cli(hub, tmp_path):
    return Cli(hub, tmp_path)


@pytest.mark.parametrize("with_key", [False, True])
async def test_a_backup_taken_while_serving_opens_whole(hub, cli, upstream, tmp_path, with_key):
    profile = upstream.http()
    await hub.provider("open", profile)
    await hub.provider("locked", profile, credential=SECRET)
    large = await hub.admin.call("open.big", {"size": 200_000})

    done = await cli("backup", tmp_path / "copy", *["--with-vault-key"] * with_key)
    assert ("vault key was left out" in done.stderr) != with_key
    assert (tmp_path / "copy" / "vault.key").exists() == with_key
    assert (await cli.json("verify", "--data", tmp_path / "copy"))["problems"] == []

    async with local_hub(tmp_path / "copy") as restored:
        admin = Api(restored.anonymous.http, hub.admin.token)
        assert (await admin.ended(large["taskId"]))["result"] == large["result"]
        assert text_of((await admin.call("open.echo", {"text": "back"}))["result"]) == "back"
        reply = await admin.rpc("tools/call", name="locked.echo", arguments={"text": "in"})
        assert text_of(reply).startswith("in" if with_key else "SOURCE_LOGIN_EXPIRED")
        assert [each["state"] for each in await admin.get("/v1/credentials")] == [
            "set" if with_key else "expired"
        ]


@pytest.mark.parametrize("settings", [{"max_running_tasks": 4}])
async def test_a_restored_hub_repeats_no_write_and_refuses_old_leases_and_cursors(
    hub, cli, upstream, tmp_path
):
    profile = upstream.http()
    await hub.provider("up", profile)
    await hub.provider("far", profile, declaration={"workers": ["lab"]})
    await hub.provider("reviewed", profile, declaration={"executionIsChange": True})
    worker = Api(hub.anonymous.http, (await hub.admin.post("/v1/workers", name="lab"))["token"])
    unfinished = [
        await hub.admin.submit(tool, {"value": tool})
        for tool in ("up.slow_write", "up.write", "far.write", "reviewed.write")
    ]
    await until(lambda: upstream.effects)
    old_fence = (await worker.post("/v1/leases/claim"))["order"]["fence"]
    cursor = (await hub.admin.get("/v1/notifications"))["cursor"]
    await cli("backup", tmp_path / "copy")
    upstream.release()
    await hub.admin.ended(unfinished[1])
    await hub.admin.submit("far.write")
    later_fence = (await worker.post("/v1/leases/claim"))["order"]["fence"]

    async with local_hub(tmp_path / "copy") as restored:
        worker = Api(restored.anonymous.http, worker.token)
        assert {(await restored.admin.ended(task_id))["phase"] for task_id in unfinished} == {"unknown"}
        assert await restored.admin.get("/v1/approvals", status="pending") == []
        assert len((await restored.admin.get("/v1/audit", action="hub.restore"))["items"]) == 1
        with refused("FENCING_STALE"):
            await worker.post("/v1/leases/intent", fence=old_fence)
        with refused("CURSOR_EXPIRED"):
            await restored.admin.get("/v1/notifications", cursor=cursor)
        await restored.admin.submit("far.write")
        assert (await worker.post("/v1/leases/claim"))["order"]["fence"] > later_fence
    assert upstream.effects == ["up.slow_write", "up.write"]


async def test_a_backup_never_overwrites_and_needs_a_hub(hub, cli, tmp_path):
    await cli.refused("STATE_CONFLICT", "backup", tmp_path)
    await cli.refused("INVALID_PAYLOAD", "backup", hub.folder.path / "inside")
    await cli.refused("TARGET_NOT_FOUND", "backup", tmp_path / "copy", "--data", tmp_path / "nothing")
    assert not (tmp_path / "copy").exists()


async def test_verify_names_each_kind_of_damage(hub, cli, upstream, tmp_path):
    await hub.provider("up", upstream.http())
    large, small, lost = [await hub.admin.call("up.big", {"size": size}) for size in (200_000, 1, 2)]
    await cli("backup", tmp_path / "copy")
    assert "All is whole" in (await cli("verify")).stdout

    copy = type(hub.folder)(tmp_path / "copy")
    blobs.path_of(copy, large["sha256"]).write_bytes(b"rot")
    next((copy.profiles / ".kept").iterdir()).unlink()
    with closing(sqlite3.connect(copy.database, isolation_level=None)) as db:
        db.execute("UPDATE blobs SET inline = x'00' WHERE sha256 = ?", [small["sha256"]])
        db.execute("DELETE FROM blobs WHERE sha256 = ?", [lost["sha256"]])
        db.execute("DELETE FROM operations WHERE task_id = ?", [lost["taskId"]])
        db.execute("DELETE FROM evidence WHERE id = ?", [large["evidenceId"]])
        db.execute("UPDATE revisions SET files = CAST('[{}]' AS BLOB)")

    done = await cli.run("verify", "--data", copy.path)
    assert done.exit_code == 1
    for named in (
        large["sha256"],
        small["sha256"],
        lost["evidenceId"],
        large["evidenceId"],
        "row of operations",
        "revision 1",
        "profile",
    ):
        assert named in done.stdout
