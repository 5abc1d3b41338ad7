import pytest

from tests.hubs import refused, text_of


@pytest.mark.parametrize("settings", [{"upstream_call_seconds": 1e-6}])
async def test_the_limit_on_an_upstream_call_is_a_setting_that_a_profile_overrides(hub, upstream):
    profile = upstream.http()
    await hub.provider("hasty", profile)
    await hub.provider("patient", profile | {"timeout": 1800})
    with refused("UPSTREAM_TIMEOUT", "upstream_call_seconds"):
        await hub.admin.call("hasty.slow_read")
    assert text_of((await hub.admin.call("patient.echo", {"text": "in time"}))["result"]) == "in time"
