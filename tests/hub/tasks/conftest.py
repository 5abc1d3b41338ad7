import pytest


@pytest.fixture
def declaration():
    return {}


@pytest.fixture
async def agent(hub, upstream, declaration):
    """A member's agent, with the scripted server approved as `up`."""
    await hub.provider("up", upstream.http(), declaration=declaration)
    return await (await hub.person("ada")).agent()
