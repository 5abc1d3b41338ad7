import pytest

from tests.hubs import reached, refused, text_of
from tests.upstreams import until


def check(**conditions):
    """The mirror stands in for a look-up: it finds whatever the write's `found` says."""
    schemas = {
        name: {"properties": {"structuredContent": {"properties": {"state": {"const": state}}}}}
        for name, state in conditions.items()
    }
    return {"tools": {"fail": {"reconcile": {"tool": "mirror", "fromInput": {"state": "code"}} | schemas}}}


async def lose_a_write(agent, **arguments):
    with refused("OUTCOME_UNKNOWN") as caught:
        await agent.call("up.fail", {"how": "garbage"} | arguments)
    assert caught.value.details["remoteStoppingVerified"] is False
    return caught.value.details["taskId"]


@pytest.mark.parametrize("settings", [{"max_running_tasks": 4}])
async def test_a_cancel_before_dispatch_ends_the_task(agent, upstream):
    running = await agent.submit("up.slow_write", {"value": "running"})
    queued = await agent.submit("up.write", {"value": "queued"})

    assert (await agent.post(f"/v1/tasks/{queued}/cancel"))["phase"] == "cancelled"
    upstream.release()
    await agent.ended(running)
    await agent.call("up.echo", {"text": "behind it in the lane"})
    assert upstream.effects == ["running"]


async def test_a_cancel_after_dispatch_is_passed_on_and_a_late_answer_settles_it(hub, upstream):
    await hub.provider("up", upstream.stdio())
    task_id = await hub.admin.submit("up.slow_write", {"value": "once"})
    await until(lambda: upstream.effects)

    asked = await hub.admin.post(f"/v1/tasks/{task_id}/cancel")
    assert (asked["phase"], asked["remoteStoppingVerified"]) == ("running", False)
    assert (await hub.admin.ended(task_id))["phase"] == "unknown"
    await until(lambda: upstream.count("notifications/cancelled"))

    upstream.release()
    assert (await reached(hub.admin, task_id, "delivered"))["error"] is None


async def test_only_the_owner_or_an_administrator_cancels(hub, agent, upstream):
    task_id = await agent.submit("up.slow_read")
    await until(lambda: upstream.count("tools/call"))

    with refused("FORBIDDEN_ACTION"):
        await (await hub.person("bob")).post(f"/v1/tasks/{task_id}/cancel")
    await hub.admin.post(f"/v1/tasks/{task_id}/cancel")
    assert (await agent.ended(task_id))["error"]["code"] == "TASK_CANCELLED"


async def test_a_write_past_its_deadline_is_unknown(hub, upstream):
    await hub.provider("up", upstream.http() | {"timeout": 1})

    with refused("OUTCOME_UNKNOWN") as caught:
        await hub.admin.call("up.slow_write")
    assert caught.value.details["cause"] == "UPSTREAM_TIMEOUT"


@pytest.mark.parametrize(("happened", "phase"), [(True, "delivered"), (False, "failed")])
async def test_an_administrator_settles_an_unknown_without_seeing_it(hub, agent, happened, phase):
    task_id = await lose_a_write(agent)
    path, word = f"/v1/tasks/{task_id}/reconcile", {"happened": happened, "statement": "I looked."}

    with refused("FORBIDDEN_ACTION"):
        await agent.post(path, **word)
    with refused("TARGET_NOT_FOUND"):
        await (await hub.person("bob")).post(path, **word)
    assert (await hub.admin.post(path, **word))["phase"] == phase

    recorded = (await agent.get(f"/v1/tasks/{task_id}"))["reconciliation"]
    assert (recorded["by"], recorded["statement"]) == ("admin", "I looked.")
    with refused("STATE_CONFLICT"):
        await hub.admin.post(path, **word)


async def test_a_repeat_learns_that_a_reconciled_write_happened(hub, agent, upstream):
    task_id = await lose_a_write(agent)
    await hub.admin.post(f"/v1/tasks/{task_id}/reconcile", happened=True, statement="It is there.")

    repeat = await agent.rpc("tools/call", name="up.fail", arguments={"how": "garbage"})
    assert text_of(repeat).startswith("RESULT_LOST")
    assert len(upstream.effects) == 1


@pytest.mark.parametrize("declaration", [check(happenedWhen=1, absentWhen=0) | {"exclusive": True}])
async def test_a_declared_check_settles_what_it_proves_and_thaws_an_exclusive_provider(agent, upstream):
    for found, phase in ((1, "delivered"), (0, "failed")):
        task_id = await lose_a_write(agent, code=found)
        with refused("RESOURCE_BUSY", "frozen"):
            await agent.call("up.write")
        assert (await agent.post(f"/v1/tasks/{task_id}/reconcile"))["phase"] == phase

    task_id = await lose_a_write(agent, code=7)
    with refused("OUTCOME_UNKNOWN", "proves nothing"):
        await agent.post(f"/v1/tasks/{task_id}/reconcile")
    assert len(upstream.effects) == 3


async def test_a_check_that_could_write_is_refused_at_registration(hub, upstream):
    declaration = {"tools": {"fail": {"reconcile": {"tool": "write", "happenedWhen": {}}}}}
    with refused("INVALID_PAYLOAD", "read tools"):
        await hub.provider("up", upstream.http(), declaration=declaration)


@pytest.mark.parametrize("declaration", [{"exclusive": True}])
async def test_an_exclusive_provider_takes_one_lease_at_a_time(hub, agent, upstream):
    await agent.submit("up.slow_write", {"value": "first"})
    await until(lambda: upstream.effects)

    with refused("UPSTREAM_TIMEOUT") as caught:
        await hub.admin.call("up.write", {"value": "second"}, waitMs=100)
    assert caught.value.details["phase"] == "queued"
    upstream.release()
    await hub.admin.ended(caught.value.details["taskId"])
    assert upstream.effects == ["first", "second"]


async def test_an_answer_that_the_hub_fails_to_keep_leaves_no_task_running(agent, monkeypatch):
    monkeypatch.delattr("store.materials.evidence.keep")

    with refused("OUTCOME_UNKNOWN", "could not keep"):
        await agent.call("up.write", waitMs=5000)
