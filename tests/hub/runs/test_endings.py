import json
import signal
from contextlib import nullcontext

import pytest
import trio

from hub.operations import calls
from store.folder import DataFolder
from store.ids import MINUTE
from tests.cli import Cli
from tests.hub.runs import fake
from tests.hub.runs.fake import publish_skill, run, start
from tests.hubs import Api, hub_process, local_hub, refused
from tests.sandboxing import needs_sandbox
from tests.upstreams import until

pytestmark = needs_sandbox

STALL = "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); write('a', 'x'); signal.pause()"


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr("hub.harness.running.performer._GRACE_SECONDS", 0.05)


async def until_loaded(api, task_id):
    page = {"after": 0, "items": []}
    while "run.loaded" not in [event["type"] for event in page["items"]]:
        page = await api.get(f"/v1/tasks/{task_id}/events", after=page["after"], waitMs=10_000)
    return task_id


@pytest.fixture
async def far(hub):
    return Api(hub.anonymous.http, (await hub.admin.post("/v1/workers", name="far"))["token"])


async def claim(worker):
    return (await worker.post("/v1/leases/claim", waitMs=10_000, runs=True))["order"]["fence"]


@pytest.mark.parametrize("worker", [None, "far"])
async def test_a_cancelled_run_is_unknown(hub, ada, far, model, tmp_path, worker):
    await publish_skill(hub, "stall", STALL)
    fake.add_runner(folder := DataFolder(tmp_path / "far"), model)
    with fake.worker_process(hub, far.token, folder) if worker else nullcontext():
        task_id = await until_loaded(ada, await start(ada, "stall", worker=worker))
        await ada.post(f"/v1/tasks/{task_id}/cancel")
        task = await ada.ended(task_id)
    assert (task["phase"], task["result"]) == ("unknown", None)
    assert task["error"]["details"] == {"cause": "TASK_CANCELLED", "remoteStoppingVerified": False}
    settled = await ada.post(f"/v1/tasks/{task_id}/reconcile", happened=False, statement="It made no call.")
    assert settled["phase"] == "failed"


async def test_a_run_past_its_deadline_is_unknown(hub, ada, model):
    await publish_skill(hub, "stall", STALL)
    fake.add_runner(hub.folder, model, timeout=1)
    task = await run(ada, "stall")
    assert (task["phase"], task["error"]["details"]["cause"]) == ("unknown", "UPSTREAM_TIMEOUT")


async def test_a_run_that_cannot_reach_its_tools_is_not_delivered(hub, ada, monkeypatch):
    monkeypatch.setattr("hub.harness.running.performer._HUB_RESTART_SECONDS", 0)
    await publish_skill(hub, "blind", "while 'result' in rpc('tools/list'): pass\nwrite('a', 'made up')")
    task_id = await until_loaded(ada, await start(ada, "blind"))
    hub.services.stopping.set()
    task = await calls.watch(hub.services, task_id, 30_000)
    assert (task.phase, json.loads(task.error)["details"]["cause"]) == ("unknown", "HUB_UNREACHABLE")


async def test_a_restart_repeats_no_run_and_loses_none(tmp_path, model):
    async with local_hub(tmp_path / "data", max_running_runs=1) as hub:
        fake.add_runner(hub.folder, model)
        await publish_skill(hub, "stall", STALL)
        await publish_skill(hub, "idle", "pass")
        begun = await until_loaded(hub.admin, await start(hub.admin, "stall"))
        queued = await start(hub.admin, "idle")
    async with local_hub(tmp_path / "data") as hub:
        assert [(await hub.admin.ended(each))["phase"] for each in (begun, queued)] == [
            "unknown",
            "delivered",
        ]


async def test_a_lost_lease_ends_the_token_and_a_late_report_delivers_nothing(hub, ada, up, far):
    await publish_skill(hub, "idle", "pass")
    task_id = await start(ada, "idle", worker="far")
    fence = await claim(far)
    first, second = [
        Api(far.http, (await far.post("/v1/leases/start", fence=fence))["token"]) for _ in range(2)
    ]
    with refused("UNAUTHENTICATED"):
        await first.get("/v1/tools")
    assert (await second.call("up.echo", {"text": "hi"}))["evidenceId"]
    with refused("FORBIDDEN_ACTION"):
        await second.get("/v1/tasks")
    await hub.skip(MINUTE)
    assert (await ada.ended(task_id))["phase"] == "unknown"
    with refused("UNAUTHENTICATED"):
        await second.get("/v1/tools")
    with refused("FENCING_STALE"):
        await far.post("/v1/leases/report", fence=fence, result=b'{"answer": null, "outputs": []}')


@pytest.fixture
async def writing(hub, ada, far, upstream):
    """A run on the worker `far` whose write is still queued: its id, its token, and the write's id."""
    await hub.provider("lab", upstream.http(), declaration={"workers": ["far"]})
    await publish_skill(hub, "idle", "pass", tools=["lab.write"])
    task_id = await start(ada, "idle", worker="far")
    token = (await far.post("/v1/leases/start", fence=await claim(far)))["token"]
    with refused("UPSTREAM_TIMEOUT") as caught:
        await Api(far.http, token).call("lab.write", {"value": "x"}, waitMs=0)
    return task_id, token, caught.value.details["taskId"]


async def test_a_run_that_was_cut_short_sends_nothing_more(hub, ada, far, writing):
    await hub.skip(MINUTE)
    assert (await ada.ended(writing[2]))["phase"] == "cancelled"
    assert (await far.post("/v1/leases/claim", waitMs=0))["order"] is None


async def test_a_restored_backup_leaves_no_run_and_no_token_alive(hub, ada, writing, tmp_path):
    begun, token, write = writing
    queued = await start(ada, "idle", worker="far")
    await Cli(hub, tmp_path)("backup", tmp_path / "copy")
    async with local_hub(tmp_path / "copy") as restored:
        with refused("UNAUTHENTICATED"):
            await Api(restored.anonymous.http, token).get("/v1/tools")
        for task_id in (begun, queued, write):
            events = (await restored.admin.get(f"/v1/tasks/{task_id}/events"))["items"]
            assert [event["type"] for event in events] == ["task.unknown"]


async def test_a_skill_that_is_disabled_while_its_run_waits_does_not_start(hub, ada, far):
    skill_id = await publish_skill(hub, "idle", "pass")
    await start(ada, "idle", worker="far")
    fence = await claim(far)
    await hub.admin.post(f"/v1/assets/{skill_id}/disable")
    with refused("SOURCE_NOT_APPROVED"):
        await far.post("/v1/leases/start", fence=fence)


async def test_a_hub_that_drains_still_serves_the_calls_of_a_run(tmp_path, upstream, model):
    script = "call('up.slow_write', value='x', gate='first'); write('a', call('up.echo', text='late'))"
    async with hub_process(tmp_path / "data") as hub:
        await hub.provider("up", upstream.http())
        fake.add_runner(hub.folder, model)
        await publish_skill(hub, "late", script, tools=["up.slow_write", "up.echo"])
        task_id = await start(hub.admin, "late")
        await until(lambda: upstream.effects)
        hub.process.send_signal(signal.SIGTERM)
        await until(lambda: "draining" in hub.log.read_text())
        upstream.release("first")
        await trio.to_thread.run_sync(hub.process.communicate)
    async with local_hub(tmp_path / "data") as hub:
        assert await fake.outputs_of(hub.admin, await hub.admin.ended(task_id)) == {"a": "late"}
