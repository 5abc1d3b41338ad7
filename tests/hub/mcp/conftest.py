import pytest


@pytest.fixture
async def agent(hub, upstream):
    """The administrator's agent token, on a hub whose provider `up` is the scripted server."""
    await hub.provider("up", upstream.stdio())
    return await hub.admin.agent()
