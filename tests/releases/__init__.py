"""A small data folder in each released format, with what its hub answered about it. They never change.

When a format is released, add its folder: `python -m tests.releases`.
"""

from contextlib import asynccontextmanager
from pathlib import Path

from actors.writer import wall_clock
from tests.hub.test_access import PEOPLE
from tests.hubs import local_hub

HERE = Path(__file__).parent

# Requests that were made before the folder was recorded, and that are repeated to it.
KEYED_CALL = {"tool": "up.mirror", "arguments": {"exact": 2**70}, "idempotencyKey": "made-before-the-release"}
EVENT = {"externalId": "first", "payload": {"ref": "main"}}


@asynccontextmanager
async def reopened(folder, now):
    """The hub as at `now`, so that nothing has expired, and the people whose answers are on record."""
    async with local_hub(folder, skipped=now - wall_clock()) as hub:
        yield hub, {who: await hub.person(*PEOPLE[who]) for who in ("owner", "admin")}
