"""Blobs and long reads without stalling the loop: whatever is large goes to a thread."""

from collections.abc import Callable
from contextlib import closing
from typing import Concatenate, ParamSpec, TypeVar

import trio

from store import blobs
from store.blobs import INLINE_BYTES, Blob
from store.database import Reader
from store.folder import DataFolder

P = ParamSpec("P")
T = TypeVar("T")


async def prepare(folder: DataFolder, data: bytes) -> Blob:
    if len(data) <= INLINE_BYTES:
        return blobs.prepare(folder, data)
    return await trio.to_thread.run_sync(blobs.prepare, folder, data)


async def read(folder: DataFolder, blob: Blob) -> bytes:
    if blob.inline is not None:
        return blobs.read(folder, blob)
    return await trio.to_thread.run_sync(blobs.read, folder, blob)


async def query_in_thread(
    folder: DataFolder, query: Callable[Concatenate[Reader, P], T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """Run a long query on a connection of its own."""

    def run() -> T:
        with closing(Reader(folder)) as db:
            return query(db, *args, **kwargs)

    return await trio.to_thread.run_sync(run)
