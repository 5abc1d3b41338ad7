"""Checking a data folder, without changing it: the database, every stored SHA and every reference."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice

from store import blobs
from store.assets.records import Item, Revision
from store.blobs import Blob
from store.errors import Code, HubError
from store.folder import DataFolder
from store.jsontext import JsonObject
from store.migrations import open_read_only
from store.profiles import Profiles

MOST_PROBLEMS = 1000

# For each kind of record that names bytes: its id, their SHA, and the task that may have its own copy.
_REFERENCES = {
    "task": "SELECT id, input_sha256, id FROM tasks",
    "replaced input": "SELECT id, sha256, task_id FROM superseded_inputs",
    "evidence": "SELECT id, sha256, task_id FROM evidence",
    "material": "SELECT id, sha256, '' FROM materials",
    "receipt": "SELECT id, sha256, '' FROM control_receipts",
    "confirmation": "SELECT id, arguments_sha256, '' FROM confirmations",
    "revision": "SELECT r.id, value ->> 'sha256', '' FROM revisions r, json_each(CAST(files AS TEXT))",
}

# Columns that name another record with no foreign key: the table, the column, and where that record is.
_LINKS = (
    ("tasks", "evidence_id", "SELECT id FROM evidence"),
    ("tasks", "fence", "SELECT fence FROM operations"),
    ("tasks", "provider_id", "SELECT id FROM assets"),
    ("operations", "revision_id", "SELECT id FROM revisions"),
)
_PINNED_PROFILES = """
    WITH approved AS (
        SELECT kind, name, CAST(manifest AS TEXT) AS manifest FROM assets JOIN revisions r ON r.id = revision_id
    )
    SELECT kind, name, manifest ->> '$.profile.digest' FROM approved WHERE kind = 'provider'
    UNION ALL
    SELECT kind, name, value ->> 'profileDigest' FROM approved, json_each(manifest, '$.work.channels')
    WHERE kind = 'bot' AND value ->> 'kind' = 'webhook'"""


def verify(folder: DataFolder, advance: Callable[[int, int], None]) -> JsonObject:
    with closing(open_read_only(folder)) as db:
        db.execute("PRAGMA cache_size = -65536")  # checking an index reads its table in another order
        db.execute("BEGIN")  # one snapshot, whatever a serving hub writes meanwhile
        counts: JsonObject = {}
        problems = list(islice(_problems(folder, db, counts, advance), MOST_PROBLEMS))
    return counts | {"problems": problems}


def _problems(
    folder: DataFolder, db: sqlite3.Connection, counts: JsonObject, advance: Callable[[int, int], None]
) -> Iterator[str]:
    try:
        yield from (f"database: {line}" for [line] in db.execute("PRAGMA integrity_check") if line != "ok")
        for table in ("tasks", "revisions", "blobs"):
            [counts[table]] = db.execute(f"SELECT count(*) FROM {table}").fetchone()
        for table, _, parent, _ in db.execute("PRAGMA foreign_key_check"):
            yield f"a row of {table} refers to a missing row of {parent}"
        for kind, sql in _REFERENCES.items():
            for name, digest in db.execute(
                f"WITH named (id, digest, task) AS ({sql}) SELECT id, digest FROM named "
                "WHERE NOT EXISTS (SELECT 1 FROM blobs WHERE task_id IN (task, '') AND sha256 = digest)"
            ):
                yield f"{kind} {name} refers to the bytes {digest}, which have no record"
        for table, column, known in _LINKS:
            sql = f"SELECT id, {column} FROM {table} WHERE {column} NOTNULL AND {column} NOT IN ({known})"
            for name, missing in db.execute(sql):
                yield f"{name} has the {column} {missing}, which has no record"
        yield from _altered_revisions(db)
        yield from _lost_profiles(folder, db)
        for done, row in enumerate(db.execute("SELECT sha256, size, inline FROM blobs")):
            advance(done, counts["blobs"])
            if _is_damaged(folder, Blob(*row)):
                yield f"the bytes {row[0]} are missing or do not match their SHA-256"
    except sqlite3.DatabaseError as error:
        yield f"database: {error}"


def _altered_revisions(db: sqlite3.Connection) -> Iterator[str]:
    for kind, name, *row in db.execute(
        "SELECT kind, name, r.* FROM revisions r JOIN assets a ON a.id = asset_id"
    ):
        revision = Revision(*row)
        try:
            intact = Item(kind, name, revision.manifest, tuple(revision.files)).sha256 == revision.sha256
        except (HubError, TypeError):
            intact = False
        if not intact:
            yield f"revision {revision.number} of the {kind} {name} does not match its SHA-256"


def _lost_profiles(folder: DataFolder, db: sqlite3.Connection) -> Iterator[str]:
    profiles = Profiles(folder.profiles)
    for kind, name, digest in db.execute(_PINNED_PROFILES):
        try:
            profiles.approved(digest or "")
        except HubError:
            yield f"the approved copy of the profile of the {kind} {name} is missing or damaged"


def _is_damaged(folder: DataFolder, blob: Blob) -> bool:
    try:
        blobs.read(folder, blob)
    except HubError as error:
        swept = blob.inline is None and has_expired(folder, blob.sha256)
        return error.code is not Code.BODY_EXPIRED and not swept
    return False


def has_expired(folder: DataFolder, digest: str) -> bool:
    """As of the latest commit. A serving hub may expire and sweep a file that an older snapshot still names."""
    with closing(open_read_only(folder)) as db:
        sql = "SELECT 1 FROM blobs WHERE task_id = '' AND sha256 = ? AND inline = x''"
        return db.execute(sql, [digest]).fetchone() is not None
