import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import trio

from store.ids import MINUTE
from store.profiles import Profiles
from tests.hubs import Api, reached, refused, text_of
from tests.upstreams import until

SECRET = "the-upstream-secret"


@pytest.fixture
async def profile(hub, upstream):
    settings = upstream.http("--bearer", SECRET)
    await hub.provider("up", settings, credential=SECRET, declaration={"workers": ["one", "two"]})
    return settings


async def enrol(hub, name):
    return Api(hub.anonymous.http, (await hub.admin.post("/v1/workers", name=name))["token"])


@contextmanager
def worker_process(hub, api, folder, profile):
    Profiles(folder / "profiles").write("up", profile)
    environment = os.environ | {"HUB_URL": hub.url, "HUB_TOKEN": api.token}
    with subprocess.Popen(
        [sys.executable, "-m", "hub", "worker", "--data", folder], env=environment
    ) as process:
        try:
            yield process
        finally:
            process.kill()


async def claim(worker):
    return (await worker.post("/v1/leases/claim", waitMs=10_000))["order"]


async def test_two_workers_run_each_operation_once_and_drain(hub, upstream, profile, tmp_path):
    one, two = await enrol(hub, "one"), await enrol(hub, "two")
    with (
        worker_process(hub, one, tmp_path / "one", profile) as first,
        worker_process(hub, two, tmp_path / "two", profile) as second,
    ):
        task_ids = [await hub.admin.submit("up.write", {"value": str(number)}) for number in range(30)]
        assert {(await hub.admin.ended(task_id))["phase"] for task_id in task_ids} == {"delivered"}
        assert sorted(upstream.effects, key=int) == [str(number) for number in range(30)]
        assert text_of((await hub.admin.call("up.credential"))["result"]) == "credential: Bearer [redacted]"

        asking = await hub.admin.submit("up.ask")
        await reached(hub.admin, asking, "waiting-input")
        await hub.admin.post(f"/v1/tasks/{asking}/input", response={"name": "Ada"})
        assert text_of((await hub.admin.ended(asking))["result"]) == "hello Ada"

        slow = await hub.admin.submit("up.slow_write", {"value": "slow"})
        await until(lambda: "slow" in upstream.effects)
        first.terminate()
        second.terminate()
        upstream.release()
        assert (await hub.admin.ended(slow))["phase"] == "delivered"
        await until(lambda: first.poll() is not None and second.poll() is not None)


async def test_a_worker_paused_past_its_lease_is_refused_and_its_answer_kept(
    hub, upstream, profile, tmp_path
):
    with worker_process(hub, await enrol(hub, "one"), tmp_path / "one", profile) as process:
        task_id = await hub.admin.submit("up.slow_write", {"value": "once"})
        await until(lambda: upstream.effects)
        process.send_signal(signal.SIGSTOP)
        upstream.release()
        await hub.skip(MINUTE)
        assert (await hub.admin.ended(task_id))["phase"] == "unknown"

        process.send_signal(signal.SIGCONT)
        await until(lambda: hub.services.db.value("SELECT 1 FROM evidence WHERE stale"))

    task = await hub.admin.get(f"/v1/tasks/{task_id}")
    assert (task["phase"], len(task["staleEvidenceIds"]), upstream.effects) == ("unknown", 1, ["once"])


async def test_a_workers_copy_of_the_profile_must_be_the_approved_one(hub, upstream, profile, tmp_path):
    with worker_process(hub, await enrol(hub, "one"), tmp_path / "one", profile | {"timeout": 7}):
        with refused("SOURCE_NOT_APPROVED"):
            await hub.admin.call("up.write")
        assert upstream.effects == []


async def test_an_unsent_operation_goes_to_the_next_worker_under_a_higher_fence(hub, profile):
    one, two = await enrol(hub, "one"), await enrol(hub, "two")
    await hub.admin.submit("up.write")
    first = await claim(one)
    await hub.skip(MINUTE)
    second = await claim(two)

    assert (second["taskId"], second["fence"] > first["fence"]) == (first["taskId"], True)
    for step in ("release", "intent"):
        with refused("FENCING_STALE"):
            await one.post(f"/v1/leases/{step}", fence=first["fence"])
        with refused("TARGET_NOT_FOUND"):
            await one.post(f"/v1/leases/{step}", fence=second["fence"])
    assert (await two.post("/v1/leases/release", fence=second["fence"]))["secret"] == SECRET


async def test_a_write_whose_lease_runs_out_is_unknown_for_that_cause(hub, profile):
    one = await enrol(hub, "one")
    task_id = await hub.admin.submit("up.write")
    await one.post("/v1/leases/intent", fence=(await claim(one))["fence"])
    await hub.skip(MINUTE)
    error = (await hub.admin.ended(task_id))["error"]
    assert (error["code"], error["details"]["cause"]) == ("OUTCOME_UNKNOWN", "LEASE_EXPIRED")


async def test_renewal_keeps_a_lease_and_brings_a_cancel(hub, profile):
    one = await enrol(hub, "one")
    task_id = await hub.admin.submit("up.write")
    fence = (await claim(one))["fence"]
    await one.post("/v1/leases/intent", fence=fence)
    for _ in range(3):
        await hub.skip(20_000)
        assert await one.post("/v1/leases/renew", leases=[{"fence": fence}]) == {"stop": {}}

    await hub.admin.post(f"/v1/tasks/{task_id}/cancel")
    stop = (await one.post("/v1/leases/renew", leases=[{"fence": fence}]))["stop"]
    assert stop[str(fence)]["code"] == "TASK_CANCELLED"


async def test_only_a_named_worker_of_the_same_tenant_gets_work(hub, profile):
    other_tenant = await hub.tenant("other")
    namesake = Api(hub.anonymous.http, (await other_tenant.post("/v1/workers", name="one"))["token"])
    await hub.admin.submit("up.write")

    for stranger in (await enrol(hub, "three"), namesake):
        assert (await stranger.post("/v1/leases/claim"))["order"] is None
    assert await claim(await enrol(hub, "one"))


async def test_a_revoked_worker_loses_its_leases_and_a_silent_one_is_offline(hub, profile):
    one, two = await enrol(hub, "one"), await enrol(hub, "two")
    task_id = await hub.admin.submit("up.write")
    await claim(one)
    await hub.admin.post("/v1/workers/one/revoke")

    with refused("UNAUTHENTICATED"):
        await claim(one)
    assert (await claim(two))["taskId"] == task_id
    assert [worker["state"] for worker in await hub.admin.get("/v1/workers")] == ["online"]
    await hub.skip(2 * MINUTE)
    assert [worker["state"] for worker in await hub.admin.get("/v1/workers")] == ["offline"]


async def test_a_waiting_worker_learns_at_once_that_it_is_revoked(hub):
    one = await enrol(hub, "one")

    async def revoke():
        await until(lambda: hub.services.db.value("SELECT last_seen_at FROM workers"))
        await hub.admin.post("/v1/workers/one/revoke")

    async with trio.open_nursery() as nursery:
        nursery.start_soon(revoke)
        with refused("UNAUTHENTICATED"):
            await claim(one)


async def test_work_that_waits_for_a_worker_fails_when_its_provider_is_disabled(hub, profile):
    task_id = await hub.admin.submit("up.write")
    [provider] = await hub.admin.get("/v1/providers")
    await hub.admin.post(f"/v1/assets/{provider['id']}/disable")

    assert (await hub.admin.ended(task_id))["error"]["code"] == "SOURCE_NOT_APPROVED"
