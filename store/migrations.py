"""The format version of the database, and the steps from each version to the next."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib.resources import files
from typing import TypeAlias

from sqlite_utils import Database

from store.errors import Code, HubError
from store.folder import DataFolder

Step: TypeAlias = Callable[[Database], None]

_APPLICATION_ID = int.from_bytes(b"CHUB")


def _create_schema(db: Database) -> None:
    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    for subject in sorted(files("store").joinpath("schema").iterdir(), key=lambda file: file.name):
        db.executescript(subject.read_text())


# Step n makes format n. Once a format is released its step never changes: add another.
STEPS: Sequence[Step] = (_create_schema,)


def migrate(folder: DataFolder, steps: Sequence[Step] = STEPS) -> None:
    """Bring the database to the latest format, a transaction a step. Anything else is refused untouched."""
    version = _format_of(folder, steps)
    if version == 0 and any(folder.blobs.glob("??/*")):
        message = (
            f"{folder.database} is missing or empty, and a new one would delete the files in {folder.blobs}. "
            "Restore it from a backup, or move them away."
        )
        raise HubError(Code.STORE_UNAVAILABLE, message)
    try:
        _take_steps(folder, steps, version)
    except sqlite3.OperationalError as error:
        raise HubError(Code.STORE_UNAVAILABLE, f"{folder.database} cannot be written: {error}.") from None


def _take_steps(folder: DataFolder, steps: Sequence[Step], version: int) -> None:
    with closing(Database(folder.database, execute_plugins=False)) as db:
        db.execute("PRAGMA auto_vacuum = INCREMENTAL")  # so that expired bodies give their space back
        db.enable_wal()
        for number, step in enumerate(steps[version:], start=version + 1):
            with db.atomic():
                step(db)
                db.execute(f"PRAGMA user_version = {number}")


def open_read_only(folder: DataFolder) -> sqlite3.Connection:
    """For a tool beside a hub that may be serving. It neither writes nor checkpoints."""
    if (version := _format_of(folder, STEPS)) == 0:
        raise HubError(
            Code.TARGET_NOT_FOUND, f"There is no hub in {folder.path}. Name its folder with --data."
        )
    if version < len(STEPS):
        raise HubError(Code.UNSUPPORTED_VERSION, f"{folder.path} has an older format. Serve it once first.")
    return _connect_read_only(folder)


def _connect_read_only(folder: DataFolder) -> sqlite3.Connection:
    return sqlite3.connect(f"{folder.database.absolute().as_uri()}?mode=ro", uri=True, isolation_level=None)


def _format_of(folder: DataFolder, steps: Sequence[Step]) -> int:
    if not folder.database.exists():
        return 0
    try:
        with closing(_connect_read_only(folder)) as db:
            application, version, tables = db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
            ).fetchone()
    except sqlite3.DatabaseError as error:
        raise HubError(Code.STORE_UNAVAILABLE, f"{folder.database} cannot be read: {error}.") from None
    if tables and application != _APPLICATION_ID:
        raise HubError(Code.UNSUPPORTED_VERSION, f"{folder.database} belongs to another program.")
    if version > len(steps):
        raise HubError(
            Code.UNSUPPORTED_VERSION,
            f"{folder.database} has format {version}, and this hub reads up to {len(steps)}. Upgrade the hub.",
        )
    return int(version)
