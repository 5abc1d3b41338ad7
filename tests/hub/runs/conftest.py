import pytest

from tests.hub.runs import fake


@pytest.fixture
def model():
    with fake.open_model() as server:
        yield server


@pytest.fixture
async def ada(hub, model):
    """A member of a hub that has a runner."""
    fake.add_runner(hub.folder, model)
    return await hub.person("ada")


@pytest.fixture
async def up(hub, upstream):
    """The profile of the scripted server, which is approved as `up`."""
    profile = upstream.http()
    await hub.provider("up", profile)
    return profile
