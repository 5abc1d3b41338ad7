import pytest
import trio

from actors.executor import Target
from actors.upstream import drift
from tests.hubs import refused
from tests.upstreams import TOOLS, until

CHANGED = [each | {"annotations": {}} if each["name"] == "write" else each for each in TOOLS]


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_the_call_that_leads_to_a_handshake_does_not_reach_a_changed_tool(hub, upstream, transport):
    await hub.provider("up", getattr(upstream, transport)())
    upstream.set_tools(CHANGED)
    with refused("SOURCE_NOT_APPROVED"):
        await hub.admin.call("up.write")
    assert upstream.effects == []


async def test_no_call_reaches_a_changed_tool_after_an_announcement(hub, upstream, monkeypatch):
    monkeypatch.setattr(drift, "_LONGEST_PAUSE", 60)
    await hub.provider("up", upstream.stdio())
    await hub.admin.call("up.write", {"value": "before"})
    upstream.set_tools(CHANGED)
    await hub.admin.call("up.announce")
    with refused("SOURCE_NOT_APPROVED"):
        await hub.admin.call("up.write", {"value": "after"})
    assert upstream.effects == ["before"]


async def test_a_server_that_is_too_busy_to_list_its_tools_holds_up_others_only_briefly(
    hub, upstream, monkeypatch
):
    provider_id = await hub.provider("up", upstream.stdio("--serial"))
    await hub.admin.submit("up.slow_write")
    await until(lambda: upstream.effects)
    monkeypatch.setattr(drift, "_LONGEST_HOLD", 0.05)
    hub.services.drift.announced(Target(provider_id, None, hub.caller(hub.admin).id))
    with trio.fail_after(20):
        assert await (await hub.person("mia")).call("up.mirror")
    assert hub.services.drift.doubts(provider_id)
    upstream.release()
