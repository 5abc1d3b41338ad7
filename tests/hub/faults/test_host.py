"""What the machine does to a real `hub serve`."""

import resource
import signal
import subprocess
import sys

import pytest
import trio

from store import blobs
from store.ids import DAY
from tests.hubs import hub_process, new_key, reached, refused, text_of
from tests.upstreams import until

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="it limits a running process, as only Linux can"
)

# Python loads this at the start. The hub's wall clock is then off by what the file says, in milliseconds.
SHIFTED_CLOCK = """
import pathlib, time
real, shift = time.time_ns, pathlib.Path(__file__).with_name("shift")
time.time_ns = lambda: real() + int(shift.readlink().name) * 10**6
time.time = lambda: time.time_ns() / 10**9
"""


def command(hub, *words):
    return [sys.executable, "-m", "hub", *words, "--data", hub.folder.path]


def let_files_grow_to(hub, size):
    resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


async def test_a_full_disk_loses_nothing_and_the_hub_goes_on_once_there_is_room(tmp_path, upstream):
    async with hub_process(tmp_path / "data") as hub:
        await hub.provider("up", upstream.http())
        before = await hub.admin.call("up.write", {"value": "before"})
        during = await hub.admin.submit("up.slow_write", {"value": "during"})
        await until(lambda: "during" in upstream.effects)

        let_files_grow_to(hub, 0)  # its log is on that disk too
        upstream.release()
        key = new_key()
        for value in ("refused", "large" * 20_000):
            with refused("STORE_UNAVAILABLE"):
                await hub.admin.call("up.write", {"value": value}, idempotencyKey=key)
        assert (await hub.admin.request("POST", "/v1/originals?name=a", b"x" * 200_000)).status_code == 503
        assert text_of(await hub.admin.rpc("tools/call", name="up.write")).startswith("STORE_UNAVAILABLE")
        assert text_of((await hub.admin.ended(before["taskId"]))["result"]) == "wrote before"
        assert (await hub.admin.get(f"/v1/tasks/{during}"))["phase"] == "running"

        let_files_grow_to(hub, resource.RLIM_INFINITY)
        await hub.admin.call("up.write", {"value": "after"}, idempotencyKey=key)
        await hub.admin.ended(during)
        hub.stop()
        await trio.to_thread.run_sync(hub.start)
        assert text_of((await hub.admin.ended(during))["result"]) == "wrote during"
        assert upstream.effects == ["before", "during", "after"]


async def test_a_second_hub_and_a_damaged_blob_harm_nothing_else(tmp_path, upstream):
    async with hub_process(tmp_path / "data") as hub:
        await hub.provider("up", upstream.http())
        running = await hub.admin.submit("up.slow_write", {"value": "once"})
        second = await trio.run_process(
            command(hub, "serve", "--bind", "127.0.0.1:0"),
            stderr=subprocess.STDOUT,
            capture_stdout=True,
            check=False,
        )
        assert (second.returncode, b"already running" in second.stdout) == (1, True)
        upstream.release()
        assert text_of((await hub.admin.ended(running))["result"]) == "wrote once"

        called = await hub.admin.call("up.big", {"size": 100_000})
        path = blobs.path_of(hub.folder, called["sha256"])
        for damage in (lambda: path.write_bytes(path.read_bytes().replace(b"x", b"y", 1)), path.unlink):
            damage()
            for route in (
                f"/v1/tasks/{called['taskId']}/result",
                f"/v1/evidence/{called['evidenceId']}/content",
            ):
                with refused("SOURCE_HASH_MISMATCH"):
                    await hub.admin.get(route)
        await hub.admin.call("up.big", {"size": 100_000})  # the same bytes mend it
        assert (await hub.admin.ended(called["taskId"]))["sha256"] == called["sha256"]


async def test_a_clock_that_jumps_and_is_set_right_costs_nothing(tmp_path, upstream):
    def shift(milliseconds):
        (tmp_path / "next").symlink_to(str(milliseconds))
        (tmp_path / "next").replace(tmp_path / "shift")

    (tmp_path / "sitecustomize.py").write_text(SHIFTED_CLOCK)
    shift(0)
    async with hub_process(tmp_path / "data", PYTHONPATH=str(tmp_path)) as hub:
        await hub.provider("up", upstream.http())
        await hub.admin.decide(
            await hub.admin.post("/v1/policy", policy={"callBodiesDays": 1, "callsPerMinute": 60_000})
        )
        agent, key = await hub.admin.agent(), new_key()
        first = await agent.call("up.write", {"value": "once"}, idempotencyKey=key)
        running, made = await agent.submit("up.slow_read"), [first["taskId"]]
        for milliseconds in (3 * DAY, -3 * DAY, 0):
            shift(milliseconds)
            asking = await agent.submit("up.ask")  # a question wakes the scheduler
            await reached(agent, asking, "waiting-input")
            await agent.post(f"/v1/tasks/{asking}/cancel")
            made += [asking, (await agent.call("up.echo", {"text": "now"}))["taskId"]]
            again = await agent.call("up.write", {"value": "once"}, idempotencyKey=key)
            assert again == first | {"deduplicated": True}
        upstream.release()
        assert (await agent.ended(running))["phase"] == "delivered"
        assert {task["taskId"] for task in await agent.get("/v1/tasks")} >= set(made)
        assert upstream.effects == ["once"]
        assert "the clock jumped" in hub.log.read_text()


async def test_sigterm_does_not_wait_for_an_answer_that_cannot_come(tmp_path, upstream):
    async with hub_process(tmp_path / "data", HUB_DRAIN_SECONDS="3600") as hub:
        await hub.provider("up", upstream.http())
        asking, later = await hub.admin.submit("up.ask"), await hub.admin.submit("up.ask", {"gate": "gate"})
        await reached(hub.admin, asking, "waiting-input")
        await until(lambda: upstream.count("tools/call") == 2)
        hub.process.send_signal(signal.SIGTERM)
        await until(lambda: "draining" in hub.log.read_text())
        upstream.release()
        await until(lambda: hub.process.poll() == 0)
        hub.stop()

        await trio.to_thread.run_sync(hub.start)
        assert [text_of((await hub.admin.ended(task))["result"]) for task in (asking, later)] == [
            "cancel"
        ] * 2
