import pytest

from tests.actors.upstream.driving import running
from tests.upstreams import Upstream


@pytest.fixture
def upstream(tmp_path):
    with Upstream(tmp_path / "upstream") as upstream:
        yield upstream


@pytest.fixture
def changes():
    return []


@pytest.fixture
async def providers(nursery, changes):
    return await running(nursery, on_tools_changed=changes.append)
