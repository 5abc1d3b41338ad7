import pytest

from store.ids import MINUTE
from tests.hub.hooks.adding import add, blocking, verdicts
from tests.hub.tasks.test_remote_workers import claim, enrol, worker_process
from tests.hubs import reached, refused
from tests.sandboxing import needs_sandbox

pytestmark = needs_sandbox


@pytest.fixture
async def profile(hub, upstream):
    settings = upstream.http()
    await hub.provider("up", settings, declaration={"workers": ["one"]})
    return settings


async def test_a_remote_worker_passes_the_same_hooks(hub, upstream, profile, tmp_path):
    await add(hub, blocking("prod", "BEFORE"), name="before")
    await add(hub, blocking("payroll", "AFTER"), "afterResult", name="after")
    with worker_process(hub, await enrol(hub, "one"), tmp_path / "one", profile):
        with refused("BEFORE"):
            await hub.admin.call("up.write", {"value": "prod"})
        with refused("AFTER"):
            await hub.admin.call("up.write", {"value": "payroll"})
        await hub.admin.call("up.write", {"value": "fine"})
    assert upstream.effects == ["payroll", "fine"]


async def test_a_block_ends_the_lease_whatever_the_worker_does_next(hub, profile):
    await add(hub, blocking("prod"))
    worker, task_id = await enrol(hub, "one"), await hub.admin.submit("up.write", {"value": "prod"})
    fence = (await claim(worker))["fence"]
    for code in ("FORBIDDEN_WORD", "FENCING_STALE"):
        with refused(code):
            await worker.post("/v1/leases/intent", fence=fence)
    assert (await hub.admin.get(f"/v1/tasks/{task_id}"))["phase"] == "waiting-input"


async def test_a_stale_answer_that_is_blocked_is_noted_but_not_kept(hub, profile):
    await add(hub, blocking("payroll"), "afterResult")
    worker, task_id = await enrol(hub, "one"), await hub.admin.submit("up.write")
    fence = (await claim(worker))["fence"]
    await worker.post("/v1/leases/intent", fence=fence)
    await hub.skip(MINUTE)
    await reached(hub.admin, task_id, "unknown")
    with refused("FENCING_STALE"):
        await worker.post("/v1/leases/report", fence=fence, result=b'{"content": ["payroll"]}')

    task = await hub.admin.get(f"/v1/tasks/{task_id}")
    assert (task["phase"], task["staleEvidenceIds"]) == ("unknown", [])
    assert await verdicts(hub.admin, task_id, "verdict") == [("block",)]
