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
from store.upkeep import verifying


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
            damaged = _copy_store(live, source, copy, now, advance)
            _copy_files(source, copy, with_vault_key)
            copy.path.replace(destination)
    sync_folder(destination.parent)
    size = sum(path.stat().st_size for path in destination.rglob("*") if path.is_file())
    return {"path": str(destination), "bytes": size, "vaultKey": with_vault_key, "damaged": damaged}


def _copy_store(
    live: sqlite3.Connection,
    source: DataFolder,
    copy: DataFolder,
    now: int,
    advance: Callable[[int, int], None],
) -> list[str]:
    """One snapshot of the database, and the blob files that it names.

    One damaged blob must not stop all backups, so it is left out and named in what this returns.
    """
    damaged = []
    try:
        with closing(sqlite3.connect(copy.database, isolation_level=None)) as db:
            live.backup(db)
            db.execute("PRAGMA synchronous = FULL")
            db.execute("INSERT INTO backup_mark VALUES (?)", [now])
            named = db.execute("SELECT sha256 FROM blobs WHERE task_id = '' AND inline IS NULL").fetchall()
            for done, [digest] in enumerate(named):
                advance(done, len(named))
                if _copy_blob(source, copy, digest):
                    continue
                if verifying.has_expired(source, digest):
                    db.execute("UPDATE blobs SET inline = x'' WHERE task_id = '' AND sha256 = ?", [digest])
                else:
                    damaged.append(digest)
    except sqlite3.Error as error:
        raise HubError(Code.STORE_UNAVAILABLE, f"The database could not be copied: {error}.") from None
    return damaged


def _copy_blob(source: DataFolder, copy: DataFolder, digest: str) -> bool:
    """False if the source has no intact file."""
    try:
        data = blobs.read(source, blobs.Blob(digest, 0, None))
    except HubError:
        return False
    blobs.prepare(copy, data)
    return True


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
