import sqlite3
from contextlib import closing

import pytest

from store import blobs
from store.database import Reader
from store.folder import DataFolder
from store.migrations import STEPS, migrate
from tests.hubs import refused


@pytest.fixture
def folder(tmp_path):
    migrate(DataFolder(tmp_path))
    return DataFolder(tmp_path)


def add_notes(db):
    db["notes"].insert({"text": "kept"})


def test_each_step_runs_once(folder):
    for _ in range(2):
        migrate(folder, [*STEPS, add_notes])

    with closing(Reader(folder)) as db:
        assert db.values("SELECT text FROM notes") == ["kept"]
        assert db.value("PRAGMA user_version") == len(STEPS) + 1


def test_a_step_that_fails_leaves_the_old_format_whole(folder):
    def fail_halfway(db):
        add_notes(db)
        raise OSError("power cut")

    with pytest.raises(OSError, match="power cut"):
        migrate(folder, [*STEPS, fail_halfway])
    with closing(Reader(folder)) as db:
        assert db.value("PRAGMA user_version") == len(STEPS)
        assert db.value("SELECT 1 FROM sqlite_schema WHERE name = 'notes'") is None


def test_a_newer_format_is_refused_untouched(folder):
    migrate(folder, [*STEPS, add_notes])
    before = folder.database.read_bytes()

    with refused("UNSUPPORTED_VERSION", "Upgrade the hub"):
        migrate(folder)
    assert folder.database.read_bytes() == before


def test_another_programs_file_is_refused(tmp_path):
    folder = DataFolder(tmp_path)
    with closing(sqlite3.connect(folder.database)) as other:
        other.execute("CREATE TABLE theirs (x)")
    with refused("UNSUPPORTED_VERSION", "another program"):
        migrate(folder)

    folder.database.write_text("not a database at all, whatever its name says")
    with refused("STORE_UNAVAILABLE", "not a database"):
        migrate(folder)


def test_no_new_database_is_made_beside_the_files_of_a_lost_one(tmp_path):
    folder = DataFolder(tmp_path)
    folder.create()
    blobs.prepare(folder, bytes(blobs.INLINE_BYTES + 1))

    with refused("STORE_UNAVAILABLE", "Restore it from a backup"):
        migrate(folder)
    assert not folder.database.exists()


def test_a_full_disk_is_no_internal_error(folder):
    def outgrow(db):
        db.execute("PRAGMA max_page_count = 1")
        db["notes"].insert({"text": "x" * 100_000})

    with refused("STORE_UNAVAILABLE", "disk is full"):
        migrate(folder, [*STEPS, outgrow])
