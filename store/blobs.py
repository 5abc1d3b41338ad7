"""Content-addressed bytes: small ones in the database, large ones as files named by their SHA-256."""

from pathlib import Path

from attrs import field, frozen

from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.folder import DataFolder, sync_folder, write_durably
from store.jsontext import sha256

INLINE_BYTES = 64 * 1024


@frozen
class Blob:
    sha256: str
    size: int
    inline: bytes | None = field(repr=False)  # None: the bytes are in a file


def prepare(folder: DataFolder, data: bytes) -> Blob:
    """Make `data` ready for `hold`. Beyond INLINE_BYTES this blocks on the disk."""
    digest = sha256(data)
    if len(data) <= INLINE_BYTES:
        return Blob(digest, len(data), data)
    path = path_of(folder, digest)
    try:
        path.parent.mkdir(exist_ok=True)
        sync_folder(folder.blobs)
        write_durably(path, data)
    except OSError as error:
        message = f"The hub cannot write to its data folder ({error.strerror}). Tell its operator."
        raise HubError(Code.STORE_UNAVAILABLE, message) from None
    return Blob(digest, len(data), None)


def hold(tx: Transaction, blob: Blob) -> None:
    """Count one more record that refers to these bytes."""
    tx.run(
        "INSERT INTO blobs (sha256, size, inline) VALUES (?, ?, ?) "
        "ON CONFLICT (sha256) DO UPDATE SET holders = holders + 1, inline = excluded.inline",
        blob.sha256,
        blob.size,
        blob.inline,
    )


def find(db: Reader, digest: str) -> Blob:
    blob = db.record(Blob, "SELECT sha256, size, inline FROM blobs WHERE sha256 = ?", digest)
    if blob is None:
        raise damaged(digest)
    return blob


def read(folder: DataFolder, blob: Blob) -> bytes:
    """The bytes, checked against their SHA. Beyond INLINE_BYTES this blocks on the disk."""
    try:
        data = path_of(folder, blob.sha256).read_bytes() if blob.inline is None else blob.inline
    except OSError:
        raise damaged(blob.sha256) from None
    if sha256(data) != blob.sha256:
        raise damaged(blob.sha256)
    return data


def path_of(folder: DataFolder, digest: str) -> Path:
    return folder.blobs / digest[:2] / digest


def damaged(digest: str) -> HubError:
    message = "The stored bytes are missing or do not match their SHA-256. Ask the operator to restore them."
    return HubError(Code.SOURCE_HASH_MISMATCH, message, sha256=digest)
