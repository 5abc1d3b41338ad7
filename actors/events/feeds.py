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
        self.read_to = 0
        self.unread_from: int | None = None
        self.doubted_from: int | None = None  # from this event on, the reader's authority may be another
        self._waiting = trio.lowlevel.ParkingLot()

    def ring(self, seq: int) -> None:
        if seq > self.read_to:  # a commit can be read before it is announced
            self.unread_from = self.unread_from or seq
            self._waiting.unpark()

    def doubt(self, seq: int) -> None:
        self.doubted_from = self.doubted_from or seq
        self._waiting.unpark()

    def clear(self, read_to: int) -> None:
        """Do this just after reading, with no await in between."""
        self.read_to, self.unread_from, self.doubted_from = read_to, None, None

    async def wait(self) -> None:
        if not (self.unread_from or self.doubted_from):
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
        self._doubt_all()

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

    async def wait(self, bell: Bell, deadline: float) -> None:
        with trio.move_on_at(deadline):
            if not self.stopped:
                await bell.wait()
            if not bell.unread_from:
                # Every bell rings when anyone signs in. Taking turns lets other work run in between.
                async with self._rechecking:
                    pass

    def cursor_for(self, bell: Bell, *, retuned: bool = False) -> int:
        """Where a reader that had caught up goes on from.

        That lies past all that was written for others meanwhile, so no amount of it can expire this reader.
        """
        marks = (self._head + 1, bell.unread_from, bell.doubted_from if retuned else None)
        return max(bell.read_to, min(filter(None, marks)) - 1)

    def _route(self, event: Appended) -> None:
        self._head = event.seq
        if not self._by_topic:
            return
        topics = (event.task_id, *pages.audiences_notified(event)) if event.notifies else (event.task_id,)
        for topic in topics:
            for bell in self._by_topic.get(topic, ()):
                bell.ring(event.seq)

    def _notice_authority(self, committed: Committed) -> None:
        if not committed.tables.isdisjoint(AUTHORITY_TABLES):
            self._doubt_all()
        self._head_before_commit = self._head

    def _doubt_all(self) -> None:
        for bell in self._bells:
            # A new role also shows the rest of the commit that gave it.
            bell.doubt(self._head_before_commit + 1)
