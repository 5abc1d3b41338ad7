import pytest

from tests.hub.bots.steps import prepare


@pytest.fixture
async def ana(hub):
    """A member of a hub that has the skill `report`."""
    await prepare(hub)
    return await hub.person("ana")
