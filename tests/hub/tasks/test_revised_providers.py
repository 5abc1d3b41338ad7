"""Work that was handed over under one revision of a provider, and goes on under another."""

import pytest

from tests.hubs import reached, refused

REFUSAL = {"how": "rpc_error", "code": -32602}
CHECK = {"tool": "echo", "arguments": {"text": "found"}, "happenedWhen": {"required": ["content"]}}


async def revise(hub, **declaration):
    await hub.admin.decide(
        await hub.admin.post("/v1/providers", name="up", profile="up", declaration=declaration)
    )


@pytest.mark.parametrize("declaration", [{"workers": ["absent"]}])
@pytest.mark.parametrize("stricter", [{"readers": ["ada"]}, {"exclusive": True}])
async def test_queued_work_does_not_run_under_laxer_rules_than_its_provider_now_has(hub, agent, stricter):
    task_id = await agent.submit("up.echo", {"text": "for ada alone"})
    await revise(hub, **stricter)

    ended = await hub.admin.ended(task_id)
    assert (ended["result"], ended["error"]["code"]) == (None, "SOURCE_NOT_APPROVED")


@pytest.mark.parametrize("declaration", [{"tools": {"fail": {"effect": "read"}}}])
async def test_a_new_input_takes_on_the_tools_effect_and_readers(hub, agent):
    task_id = await agent.submit("up.fail", REFUSAL)
    await reached(agent, task_id, "waiting-input")
    await revise(hub, readers=["ada"])
    await agent.post(f"/v1/tasks/{task_id}/input", input={"how": "garbage"})

    ended = await agent.ended(task_id)
    assert (ended["phase"], ended["private"]) == ("unknown", True)


async def test_a_check_is_no_more_visible_than_its_provider_now_allows(hub, agent):
    task_id = await agent.submit("up.fail", {"how": "garbage"})
    await agent.ended(task_id)
    await revise(hub, readers=["ada"], tools={"fail": {"reconcile": CHECK}})
    check_id = (await agent.post(f"/v1/tasks/{task_id}/reconcile"))["reconciliation"]["checkTaskId"]

    with refused("TARGET_NOT_FOUND"):
        await hub.admin.get(f"/v1/tasks/{check_id}")
