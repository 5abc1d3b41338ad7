import gc
import os

import pytest
from werkzeug.routing import Rule

from tests.hubs import local_hub
from tests.upstreams import Upstream

# Without cached bytecode, each of the many child processes takes twice as long to start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# The hub never has Werkzeug build an address, and compiling the code for that would be a third of most tests.
Rule._compile_builder = lambda *_: lambda *_: pytest.fail("Werkzeug was asked to build an address")


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks all that was imported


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
