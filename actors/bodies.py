"""Blobs and long reads without stalling the loop: whatever is large goes to a thread."""

from collections.abc import Callable
from contextlib import closing
from typing import Concatenate, ParamSpec, TypeVar, TypeVarTuple

import trio

from store import blobs
from store.blobs import INLINE_BYTES, Blob
from store.database import Reader
from store.folder import DataFolder

P = ParamSpec("P")
T = TypeVar("T")
Args = TypeVarTuple("Args")


async def work_on(size: int, work: Callable[[*Args], T], *args: *Args) -> T:
    """Do work whose cost grows with `size` bytes: at once if they are few, else in a thread."""
    return work(*args) if size <= INLINE_BYTES else await trio.to_thread.run_sync(work, *args)


async def prepare(folder: DataFolder, data: bytes) -> Blob:
    return await work_on(len(data), blobs.prepare, folder, data)


async def read(folder: DataFolder, blob: Blob) -> bytes:
    return await work_on(blob.size, blobs.read, folder, blob)


async def query_in_thread(
    folder: DataFolder, query: Callable[Concatenate[Reader, P], T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """Run a long query on a connection of its own."""

    def run() -> T:
        with closing(Reader(folder)) as db:
            return query(db, *args, **kwargs)

    return await trio.to_thread.run_sync(run)
