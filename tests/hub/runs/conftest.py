import pytest

from tests.hub.runs import fake


@pytest.fixture
def model():
    with fake.open_model() as server:
        yield server


@pytest.fixture
async def ada(hub, upstream, model):
    """A member of a hub that has a runner, and the scripted server approved as `up`."""
    await hub.provider("up", upstream.http())
    fake.add_runner(hub.folder, model)
    return await hub.person("ada")
