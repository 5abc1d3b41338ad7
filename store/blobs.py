"""Content-addressed bytes: small ones in the database, large ones as files named by their SHA-256."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from attrs import field, frozen

from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.folder import DataFolder, sync_folder, write_durably
from store.ids import HOUR
from store.jsontext import sha256
from store.signals import Chore

SHARED = ""  # in place of a task's id
UNSHARED_BYTES = 4096
INLINE_BYTES = 64 * 1024
PIECE_BYTES = 256 * 1024
SWEEP_AFTER = HOUR  # far longer than a file waits between `prepare` and `hold`


@frozen
class Blob:
    sha256: str
    size: int
    # None: the bytes are in a file. Empty, with a size: they expired.
    inline: bytes | None = field(repr=False)


def prepare(folder: DataFolder, data: bytes) -> Blob:
    """Make `data` ready for `hold`. Beyond INLINE_BYTES this blocks on the disk."""
    digest = sha256(data)
    if len(data) <= INLINE_BYTES:
        return Blob(digest, len(data), data)
    with _writing():
        write_durably(_place_for(folder, digest), data)
    return Blob(digest, len(data), None)


class Spool:
    """`prepare` for bytes that arrive in chunks, none of which is kept in memory."""

    def __init__(self, folder: DataFolder, file: IO[bytes]) -> None:
        self._folder = folder
        self._file = file
        self._hash = hashlib.sha256()
        self.size = 0

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def write(self, chunk: bytes) -> None:
        self._file.write(chunk)
        self._hash.update(chunk)
        self.size += len(chunk)

    def finish(self) -> Blob:
        """Beyond INLINE_BYTES this blocks on the disk."""
        self._file.seek(0)
        if self.size <= INLINE_BYTES:
            return Blob(self.sha256, self.size, self._file.read())
        self._file.flush()
        os.fsync(self._file.fileno())
        path = Path(self._file.name).replace(_place_for(self._folder, self.sha256))
        sync_folder(path.parent)
        return Blob(self.sha256, self.size, None)


@contextmanager
def spooling(folder: DataFolder) -> Iterator[Spool]:
    """What has not been finished when the block ends leaves nothing behind."""
    incoming = folder.blobs / "incoming"
    with _writing():
        incoming.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=incoming, delete=False) as file:
            try:
                yield Spool(folder, file)
            finally:
                Path(file.name).unlink(missing_ok=True)


def hold(tx: Transaction, blob: Blob, task_id: str = SHARED) -> None:
    """Count one more record that refers to these bytes.

    A task gets its own copy of a small body. Ids sort by time, so that copy goes to the end of the index, while
    finding a shared one writes a random page of it, which costs more the larger the store is.
    """
    _require_unexpired(blob)
    # The sweep also runs in the writer, so a file that is here now stays.
    if blob.inline is None and not path_of(tx.folder, blob.sha256).exists():
        raise HubError(
            Code.STORE_UNAVAILABLE, "The bytes were gone before they could be recorded. Send them again."
        )
    tx.run(
        "INSERT INTO blobs (task_id, sha256, size, inline) VALUES (?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET holders = holders + 1, inline = excluded.inline",
        task_id if blob.size <= UNSHARED_BYTES else SHARED,
        blob.sha256,
        blob.size,
        blob.inline,
    )


def release(tx: Transaction, digest: str) -> None:
    """Count one holder less. With the last the bytes go, but an expired record may still name their SHA and size.

    A file is left to the sweep, since this may yet be rolled back.
    """
    shared = "task_id = '' AND sha256 = ?"
    if not _empty(tx, f"{shared} AND holders = 1", digest):
        tx.run(f"UPDATE blobs SET holders = holders - 1 WHERE {shared}", digest)


def release_task(tx: Transaction, task_id: str, held: Iterable[str]) -> None:
    """Empty all of a task's own copies, and release those of `held` that it shares."""
    own = tx.values("SELECT sha256 FROM blobs WHERE task_id = ?", task_id)
    _empty(tx, "task_id = ?", task_id)
    for digest in held:
        if digest not in own:
            release(tx, digest)


def _empty(tx: Transaction, which: str, value: str) -> int:
    """The rows are replaced: SQLite frees a page when rows leave it, but not when they only shrink."""
    return tx.run(
        "INSERT OR REPLACE INTO blobs (task_id, sha256, size, holders, inline) "
        f"SELECT task_id, sha256, size, 0, x'' FROM blobs WHERE {which}",
        value,
    )


def mend(tx: Transaction, blob: Blob) -> None:
    """Bytes that came again replace a damaged copy. `prepare` has already done so for a file."""
    sql = "UPDATE blobs SET inline = ?1 WHERE task_id = '' AND sha256 = ?2 AND inline IS NOT ?1"
    tx.run(sql, blob.inline, blob.sha256)


def find(db: Reader, digest: str, task_id: str | None = None) -> Blob:
    """The task's own copy. If it has none, or that has expired but was cited, the shared one."""
    sql = "SELECT sha256, size, inline FROM blobs WHERE task_id = ? AND sha256 = ?"
    blob = db.record(Blob, sql, task_id, digest) if task_id else None
    if not (blob and blob.inline):
        blob = db.record(Blob, sql, SHARED, digest) or blob
    if blob is None:
        raise damaged(digest)
    return blob


def size_of(db: Reader, digest: str, task_id: str | None) -> int | None:
    size: int | None = db.value(
        "SELECT size FROM blobs WHERE task_id IN (?, '') AND sha256 = ?", task_id, digest
    )
    return size


def read(folder: DataFolder, blob: Blob) -> bytes:
    """The bytes, checked against their SHA. Beyond INLINE_BYTES this blocks on the disk."""
    _require_unexpired(blob)
    data = _read_once(path_of(folder, blob.sha256)) if blob.inline is None else blob.inline
    if sha256(data) != blob.sha256:
        raise damaged(blob.sha256)
    return data


@frozen
class Checked:
    """A file that has matched its SHA, to be read a piece at a time."""

    sha256: str
    path: Path
    pieces: tuple[str, ...]  # the SHA of each, so that damage since the check is noticed too

    def piece(self, number: int) -> bytes:
        with _reading(self.path) as file:
            file.seek(number * PIECE_BYTES)
            data = file.read(PIECE_BYTES)
        if sha256(data) != self.pieces[number]:
            raise damaged(self.sha256)
        return data


def check(folder: DataFolder, digest: str) -> Checked:
    """Read a blob's file through, without holding it in memory. This blocks on the disk."""
    path, whole, pieces = path_of(folder, digest), hashlib.sha256(), []
    with _reading(path) as file:
        while data := file.read(PIECE_BYTES):
            whole.update(data)
            pieces.append(sha256(data))
    if whole.hexdigest() != digest:
        raise damaged(digest)
    return Checked(digest, path, tuple(pieces))


def path_of(folder: DataFolder, digest: str) -> Path:
    return folder.blobs / digest[:2] / digest


def damaged(digest: str) -> HubError:
    message = "The stored bytes are missing or do not match their SHA-256. Ask the operator to restore them."
    return HubError(Code.SOURCE_HASH_MISMATCH, message, sha256=digest)


def _require_unexpired(blob: Blob) -> None:
    if blob.inline == b"" and blob.size:
        message = (
            "These bytes were removed by their scope's policy. Their SHA-256 and size are still on record."
        )
        raise HubError(Code.BODY_EXPIRED, message, sha256=blob.sha256)


def _place_for(folder: DataFolder, digest: str) -> Path:
    path = path_of(folder, digest)
    path.parent.mkdir(exist_ok=True)
    sync_folder(folder.blobs)
    return path


def _read_once(path: Path) -> bytes:
    """Most are never read again. Left in the system's cache, they would push the database out of it."""
    with _reading(path) as file:
        data = file.read()
        if sys.platform == "linux":
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return data


@contextmanager
def _reading(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError:
        raise damaged(path.name) from None


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"The hub cannot write to its data folder ({error.strerror}). Tell its operator."
        raise HubError(Code.STORE_UNAVAILABLE, message) from None


def _sweep(tx: Transaction) -> None:
    """Delete the old files of one subfolder that no record names: refused, partial, or left by a crash."""
    last = tx.value("SELECT last_folder FROM blob_sweep")
    with os.scandir(tx.folder.blobs) as entries:
        name = min((e.name for e in entries if e.name > last and e.is_dir(follow_symlinks=False)), default="")
    tx.run(
        "UPDATE blob_sweep SET last_folder = ?, due_at = ?", name, tx.now if name else tx.now + SWEEP_AFTER
    )
    if not name:
        return
    sql = "SELECT sha256 FROM blobs WHERE task_id = '' AND sha256 BETWEEN ?1 AND ?1 || 'g' AND inline IS NULL"
    held = set(tx.values(sql, name))
    for path in (tx.folder.blobs / name).iterdir():
        with suppress(OSError):  # such as a partial file that has just been given its name
            if path.name not in held and path.lstat().st_mtime * 1000 < tx.now - SWEEP_AFTER:
                path.unlink()


SWEEPING = Chore(lambda db: db.value("SELECT due_at FROM blob_sweep"), _sweep)
