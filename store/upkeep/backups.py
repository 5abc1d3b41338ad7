"""Copying a data folder, also while its hub is serving."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from store import blobs
from store.errors import Code, HubError
from store.folder import DataFolder, sync_folder, write_durably
from store.jsontext import JsonObject
from store.migrations import open_read_only


def take(
    source: DataFolder,
    destination: Path,
    now: int,
    advance: Callable[[int, int], None],
    *,
    with_vault_key: bool,
) -> JsonObject:
    """The destination appears only once all of it is on disk."""
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise HubError(Code.STATE_CONFLICT, f"{destination} is not an empty folder. Name a new one.")
    if destination.resolve().is_relative_to(source.path.resolve()):
        raise HubError(Code.INVALID_PAYLOAD, "A backup does not belong inside the folder that it copies.")
    with closing(open_read_only(source)) as live:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=destination.parent, prefix=f".{destination.name}-") as scratch:
            copy = DataFolder(Path(scratch, "data"))
            copy.create()
            digests = _copy_database(live, copy, now)
            damaged = _copy_blobs(source, copy, digests, advance)
            _copy_files(source, copy, with_vault_key)
            copy.path.replace(destination)
    sync_folder(destination.parent)
    size = sum(path.stat().st_size for path in destination.rglob("*") if path.is_file())
    return {"path": str(destination), "bytes": size, "vaultKey": with_vault_key, "damaged": damaged}


def _copy_database(live: sqlite3.Connection, copy: DataFolder, now: int) -> list[str]:
    """One snapshot of it, and the blob files that this snapshot names."""
    try:
        with closing(sqlite3.connect(copy.database, isolation_level=None)) as db:
            live.backup(db)
            db.execute("PRAGMA synchronous = FULL")
            db.execute("INSERT INTO backup_mark VALUES (?)", [now])
            return [
                digest
                for [digest] in db.execute("SELECT sha256 FROM blobs WHERE task_id = '' AND inline IS NULL")
            ]
    except sqlite3.Error as error:
        raise HubError(Code.STORE_UNAVAILABLE, f"The database could not be copied: {error}.") from None


def _copy_blobs(
    source: DataFolder, copy: DataFolder, digests: list[str], advance: Callable[[int, int], None]
) -> list[str]:
    """One damaged blob must not stop all backups, so it is left out and named."""
    damaged = []
    for done, digest in enumerate(digests):
        advance(done, len(digests))
        try:
            data = blobs.read(source, blobs.Blob(digest, 0, None))
        except HubError:
            damaged.append(digest)
        else:
            blobs.prepare(copy, data)
    return damaged


def _copy_files(source: DataFolder, copy: DataFolder, with_vault_key: bool) -> None:
    """Whatever else the operator keeps there: settings, profiles and their approved copies."""
    handled = {source.blobs.name, *(f"{source.database.name}{end}" for end in ("", "-wal", "-shm"))}
    left_out = handled | (set() if with_vault_key else {source.vault_key.name})
    for entry in source.path.iterdir():
        for path in () if entry.name in left_out else (entry, *entry.rglob("*")):
            target = copy.path / path.relative_to(source.path)
            if path.is_dir():
                target.mkdir(mode=0o700, exist_ok=True)
            elif path.is_file():
                write_durably(target, path.read_bytes())
                shutil.copymode(path, target)
    sync_folder(copy.path)
