import pytest

from tests.cli import Cli
from tests.upstreams import Upstream


@pytest.fixture
def cli(hub, tmp_path):
    return Cli(hub, tmp_path)


@pytest.fixture
def upstream(tmp_path):
    with Upstream(tmp_path / "upstream") as running:
        yield running
