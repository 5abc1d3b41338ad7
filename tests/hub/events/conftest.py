import pytest

from tests.upstreams import Upstream


@pytest.fixture
def upstream(tmp_path):
    with Upstream(tmp_path / "up") as running:
        yield running
