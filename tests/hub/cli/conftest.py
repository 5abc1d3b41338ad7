import pytest

from tests.cli import Cli


@pytest.fixture
def cli(hub, tmp_path):
    return Cli(hub, tmp_path)
