"""Indexes large originals a passage at a time, so that no commit waits long for one."""

import codecs
from collections.abc import Iterator
from itertools import islice

import structlog
import trio

from actors.writer import Writer
from store import blobs
from store.blobs import Checked
from store.database import Reader
from store.materials import search, texts
from store.materials.search import Pending, Unindexed

_RETRY_SECONDS = 60

log = structlog.get_logger()


class Indexer:
    def __init__(self, writer: Writer, db: Reader) -> None:
        self._writer = writer
        self._db = db
        self._sleep = trio.CancelScope()
        writer.listen(Unindexed, lambda _: self._sleep.cancel())

    async def run(self) -> None:
        while True:
            self._sleep = trio.CancelScope()
            for pending in search.pending(self._db):
                try:
                    await self._index(pending)
                except Exception:
                    log.exception("indexing failed", sha256=pending.sha256)
                    self._sleep.deadline = trio.current_time() + _RETRY_SECONDS
            with self._sleep:
                await trio.sleep_forever()

    async def _index(self, pending: Pending) -> None:
        file = await trio.to_thread.run_sync(blobs.check, self._db.folder, pending.sha256)
        if is_text := await trio.to_thread.run_sync(_is_text, file):
            passages = islice(texts.passages(_decoded(file)), pending.passages, None)
            while passage := await trio.to_thread.run_sync(lambda: next(passages, "")):
                await self._writer.submit(search.add, pending.record_id, passage)
        await self._writer.submit(search.finish, pending.record_id, is_text=is_text)


def _decoded(file: Checked) -> Iterator[str]:
    return codecs.iterdecode(map(file.piece, range(len(file.pieces))), "utf-8-sig")


def _is_text(file: Checked) -> bool:
    try:
        return all(_decoded(file))
    except UnicodeDecodeError:
        return False
