"""Writing an import's small files ahead of it, so that no one commit holds up calls for long.

A staged blob has no holder and no record names it. The import's own transaction still brings every byte, so it
is whole even if these rows are gone by then; where they are there, it has next to nothing to write.
"""

from collections.abc import Iterable, Iterator

from store.assets.records import Item
from store.blobs import Blob
from store.database import Transaction

SLICE_BYTES = 512 * 1024


def slices(items: Iterable[Item]) -> Iterator[list[Blob]]:
    """Full slices only. What is left over is small enough for the import's own commit."""
    pending, size = [], 0
    for blob in (blob for item in items for blob in item.blobs if blob.inline):
        pending.append(blob)
        if (size := size + blob.size) >= SLICE_BYTES:
            yield pending
            pending, size = [], 0


def stage(tx: Transaction, blobs: Iterable[Blob]) -> None:
    sql = "INSERT OR IGNORE INTO blobs (task_id, sha256, size, holders, inline) VALUES ('', ?, ?, 0, ?)"
    for blob in blobs:
        tx.run(sql, blob.sha256, blob.size, blob.inline)


def clear(tx: Transaction) -> None:
    """Drop what a refused or interrupted import has left. An expired blob has no holder either, but no bytes."""
    tx.run("DELETE FROM blobs WHERE task_id = '' AND holders = 0 AND inline <> x''")
