import pytest

from tests.hubs import local_hub
from tests.upstreams import Upstream


@pytest.fixture
def settings():
    """Override or parametrize this to start `hub` with other settings."""
    return {}


@pytest.fixture
async def hub(tmp_path, settings):
    async with local_hub(tmp_path / "data", **settings) as running:
        yield running


@pytest.fixture
def upstream(tmp_path):
    with Upstream(tmp_path / "upstream") as scripted:
        yield scripted
