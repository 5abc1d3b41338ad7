"""What expiry does to stored bytes, also while a backup or a verification reads them."""

import random
from contextlib import closing

import pytest

from store import blobs
from store.database import Transaction
from store.folder import DataFolder
from store.migrations import migrate
from store.upkeep import backups, verifying


@pytest.fixture
def tx(tmp_path):
    folder = DataFolder(tmp_path / "data")
    folder.create()
    migrate(folder)
    with closing(Transaction(folder)) as tx:
        tx.begin(0)
        yield tx


def pages_used(tx):
    return tx.value("PRAGMA page_count") - tx.value("PRAGMA freelist_count")


@pytest.mark.parametrize("size", [1000, 3000, 6000, 20_000])
def test_released_bodies_of_any_size_free_their_pages(tx, size):
    bodies = {f"tsk_{n:03}": blobs.prepare(tx.folder, random.Random(n).randbytes(size)) for n in range(100)}
    empty = pages_used(tx)
    for task_id, body in bodies.items():
        blobs.hold(tx, body, task_id)
    full = pages_used(tx)
    for task_id, body in bodies.items():
        blobs.release_task(tx, task_id, [body.sha256])
        assert blobs.find(tx, body.sha256, task_id) == blobs.Blob(body.sha256, size, b"")
    assert pages_used(tx) - empty < (full - empty) * 200 / size


@pytest.fixture
def expire_meanwhile(tx):
    """As `advance`: after the reader has taken its snapshot, a body expires and its file is swept."""
    body = blobs.prepare(tx.folder, bytes(100_000))
    blobs.hold(tx, body)
    tx.commit()

    def advance(*_):
        tx.begin(0)
        blobs.release(tx, body.sha256)
        tx.commit()
        blobs.path_of(tx.folder, body.sha256).unlink()

    return advance


def test_a_body_that_expires_during_a_verification_is_no_damage(tx, expire_meanwhile):
    assert verifying.verify(tx.folder, expire_meanwhile)["problems"] == []


def test_a_body_that_expires_during_a_backup_has_expired_in_the_copy(tx, expire_meanwhile, tmp_path):
    taken = backups.take(tx.folder, tmp_path / "copy", 0, expire_meanwhile, with_vault_key=False)
    assert taken["damaged"] == []
    assert verifying.verify(DataFolder(tmp_path / "copy"), lambda *_: None)["problems"] == []
