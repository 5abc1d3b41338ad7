import pytest
import trio

from actors.writer import Committed
from hub.wiring import open_writer
from store.database import cached
from store.folder import DataFolder
from tests.hubs import refused


@pytest.fixture
async def store(tmp_path):
    async with open_writer(DataFolder(tmp_path)) as opened:
        yield opened


def add(tx, name, then_fail=False):
    tx.insert("tenants", id=name, name=name, created_at=tx.now)
    tx.signal(name)
    names(tx)
    if then_fail:
        raise ValueError(name)


@cached("tenants")
def names(db):
    return db.values("SELECT name FROM tenants ORDER BY name")


async def test_commands_share_a_commit_and_one_that_fails_leaves_no_trace(store):
    writer, db = store
    heard, commits = [], []
    writer.listen(str, lambda name: heard.append((name, names(db))))
    writer.listen(Committed, commits.append)
    assert names(db) == []

    async def fail():
        with pytest.raises(ValueError, match="b"):
            await writer.submit(add, "b", then_fail=True)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(writer.submit, add, "a")
        nursery.start_soon(fail)
        nursery.start_soon(writer.submit, add, "c")

    assert len(commits) == 1
    assert sorted(heard) == [("a", ["a", "c"]), ("c", ["a", "c"])]
    assert await writer.submit(names) == ["a", "c"]


async def test_every_commit_is_synced(store):
    writer, _ = store
    pragmas = await writer.submit(
        lambda tx: [tx.value(f"PRAGMA {name}") for name in ("synchronous", "journal_mode")]
    )
    assert pragmas == [2, "wal"]


async def test_a_cancelled_sender_still_learns_the_outcome(store):
    writer, db = store
    with trio.CancelScope() as scope:
        scope.cancel()
        await writer.submit(add, "a")

    assert (scope.cancelled_caught, names(db)) == (False, ["a"])


async def test_a_full_database_refuses_clearly_acknowledges_nothing_and_recovers(store):
    writer, db = store
    heard = []
    writer.listen(str, heard.append)
    await writer.submit(lambda tx: tx.value("PRAGMA max_page_count = 1"))

    with refused("STORE_UNAVAILABLE", "full"):
        await writer.submit(add, "x" * 100_000)
    assert (heard, names(db)) == ([], [])

    await writer.submit(lambda tx: tx.value("PRAGMA max_page_count = 100000"))
    await writer.submit(add, "a")
    assert names(db) == ["a"]
