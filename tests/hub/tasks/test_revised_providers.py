"""Work that was handed over under one revision of a provider, and goes on under another."""

import pytest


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
