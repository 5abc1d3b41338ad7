"""One open stream of notifications, whatever carries it.

It buffers nothing: each round reads one page of the outbox, and the next round waits until that page is taken.
"""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Self

import structlog
import trio

from actors.events.feeds import Bell, Feeds
from actors.writer import Clock
from store.database import Reader
from store.errors import Code, HubError
from store.events import pages
from store.events.pages import Page
from store.identity import callers
from store.identity.callers import Caller
from store.ids import SECOND

_PAGE_SIZE = 200
_LAST_WORDS = {
    Code.UNAUTHENTICATED: "session.expired",
    Code.FORBIDDEN_SCOPE: "permission.revoked",
    Code.FORBIDDEN_ACTION: "permission.revoked",
}

log = structlog.get_logger()


class Message(NamedTuple):
    event: str
    id: int | None  # the cursor to resume from, once this message is handled
    data: Mapping[str, object]


class Subscriber:
    """Iterating gives the messages of one round at a time, until the stream must close."""

    def __init__(
        self, feeds: Feeds, db: Reader, clock: Clock, caller: Caller, scope: str | None, keep_alive: float
    ) -> None:
        self._feeds = feeds
        self._db = db
        self._clock = clock
        self._caller = caller
        self._scope = scope
        self._keep_alive = keep_alive
        self._bell = Bell()
        self._audiences = pages.audiences_of(caller, scope)
        self._cursor = 0
        self._caught_up = self._closed = False

    @contextmanager
    def subscribed(self, cursor: int) -> Iterator[Self]:
        """Hold a slot. A bad cursor or one stream too many is refused here, before anything is sent."""
        pages.notifications(self._db, self._caller, (), cursor, 1)
        with self._feeds.slot(self._caller.id), self._feeds.bell(self._audiences) as self._bell:
            self._cursor = cursor
            try:
                yield self
            finally:
                self._closed = True

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> list[Message]:
        try:
            page = await self._next_page()
        except Exception as error:
            self._closed = True
            return [_last_message(error)]
        if page is None:
            raise StopAsyncIteration
        notifications = (Message("notification", item["seq"], item) for item in page.items)
        return [*notifications, Message("cursor", page.cursor, page.position())]

    async def _next_page(self) -> Page | None:
        """One that has items, or else is due as a keep-alive."""
        # Streams that connected together, as after a restart, must not all speak at the same moment.
        speak_by = trio.current_time() + self._keep_alive * random.uniform(0.5, 1)
        while not self._closed:
            was_caught_up = self._caught_up
            if was_caught_up:
                await self._feeds.wait(self._bell, min(speak_by, self._expiry()))
            if self._closed or self._feeds.stopped:
                break
            page = self._read()
            if page.items or not was_caught_up or trio.current_time() >= speak_by:
                return page
        return None

    def _expiry(self) -> float:
        expires_at = self._caller.expires_at
        return (
            float("inf")
            if expires_at is None
            else trio.current_time() + (expires_at - self._clock()) / SECOND
        )

    def _read(self) -> Page:
        audiences = self._audiences
        self._recheck()
        if self._caught_up:
            self._cursor = self._feeds.cursor_for(self._bell, retuned=self._audiences != audiences)
        page = pages.notifications(self._db, self._caller, self._audiences, self._cursor, _PAGE_SIZE)
        self._cursor, self._caught_up = page.cursor, not page.has_more
        self._bell.clear(page.cursor)
        return page

    def _recheck(self) -> None:
        caller = callers.current(self._db, self._caller.token_id, self._clock())
        if caller is self._caller:
            return
        for scope_id, _ in self._audiences:
            if not all(caller.may(action, scope_id) for action in self._caller.grants[scope_id].actions):
                message = "A role of yours was taken away. Connect again to follow what you may still see."
                raise HubError(Code.FORBIDDEN_SCOPE, message)
        self._caller, self._audiences = caller, pages.audiences_of(caller, self._scope)
        self._feeds.tune(self._bell, self._audiences)


def _last_message(error: Exception) -> Message:
    if not isinstance(error, HubError):
        log.error("stream failed", exc_info=error)
        error = HubError(Code.INTERNAL_ERROR, "The stream failed. Connect again with your cursor.")
    return Message(_LAST_WORDS.get(error.code, "stream.error"), None, {"error": error.to_json()})
