"""The outbox's fan-out: tells exactly those who wait for an event that it has been committed."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager

import trio

from actors.writer import Committed, Writer
from store import outbox
from store.database import Reader
from store.errors import Code, HubError
from store.events import pages
from store.identity.callers import AUTHORITY_TABLES
from store.outbox import Appended


class Bell:
    """All that is held for one reader, however far behind it is: where its unread events begin."""

    def __init__(self) -> None:
        self.topics: frozenset[Hashable] = frozenset()
        self.unread_from: int | None = None
        self.for_event = False
        self._waiting = trio.lowlevel.ParkingLot()

    def ring(self, seq: int) -> None:
        self.unread_from = seq if self.unread_from is None else min(seq, self.unread_from)
        self._waiting.unpark()

    def clear(self) -> None:
        """Do this just before reading, with no await in between."""
        self.unread_from, self.for_event = None, False

    async def wait(self) -> None:
        if self.unread_from is None:
            await self._waiting.park()


class Feeds:
    def __init__(self, writer: Writer, db: Reader, max_streams: int) -> None:
        self.stopped = False
        self._max_streams = max_streams
        self._streams = Counter[str]()
        self._bells: set[Bell] = set()
        self._by_topic: dict[Hashable, set[Bell]] = {}
        self._head = self._head_before_commit = outbox.window(db).head
        self._rechecking = trio.Lock()
        writer.listen(Appended, self._route)
        writer.listen(Committed, self._notice_authority)

    async def run(self, stopping: trio.Event) -> None:
        await stopping.wait()
        self.stopped = True
        self._ring_all()

    @contextmanager
    def slot(self, principal_id: str) -> Iterator[None]:
        """One of the principal's streams."""
        if self._streams[principal_id] >= self._max_streams:
            message = f"You already have {self._max_streams} streams open. Close one, or poll."
            raise HubError(Code.NOTIFICATION_STREAM_LIMIT, message, limit=self._max_streams)
        self._streams[principal_id] += 1
        try:
            yield
        finally:
            self._streams[principal_id] -= 1

    @contextmanager
    def bell(self, topics: Iterable[Hashable] = ()) -> Iterator[Bell]:
        """It rings for its topics, which are audiences or task ids, and whenever authority may have changed."""
        bell = Bell()
        self._bells.add(bell)
        self.tune(bell, frozenset(topics))
        try:
            yield bell
        finally:
            self.tune(bell, frozenset())
            self._bells.remove(bell)

    def tune(self, bell: Bell, topics: frozenset[Hashable]) -> None:
        for topic in topics - bell.topics:
            self._by_topic.setdefault(topic, set()).add(bell)
        for topic in bell.topics - topics:
            self._by_topic[topic].remove(bell)
            if not self._by_topic[topic]:
                del self._by_topic[topic]
        bell.topics = topics

    async def wait(self, bell: Bell, cursor: int, deadline: float) -> int:
        """For a reader that has caught up: wait for the bell, and give the cursor to go on from.

        That lies past all that was written for others meanwhile, so no amount of it can expire this reader.
        """
        with trio.move_on_at(deadline):
            if not self.stopped:
                await bell.wait()
            if not bell.for_event:
                # Every bell rings when anyone signs in. Taking turns lets other work run in between.
                async with self._rechecking:
                    pass
        return max(cursor, self._head if bell.unread_from is None else bell.unread_from - 1)

    def _route(self, event: Appended) -> None:
        self._head = event.seq
        if not self._by_topic:
            return
        topics = (event.task_id, *pages.audiences_notified(event)) if event.notifies else (event.task_id,)
        for topic in topics:
            for bell in self._by_topic.get(topic, ()):
                bell.for_event = True
                bell.ring(event.seq)

    def _notice_authority(self, committed: Committed) -> None:
        if not committed.tables.isdisjoint(AUTHORITY_TABLES):
            self._ring_all()
        self._head_before_commit = self._head

    def _ring_all(self) -> None:
        for bell in self._bells:
            # A new role also shows the rest of the commit that gave it.
            bell.ring(self._head_before_commit + 1)
