"""Pages of the outbox, as one reader may see it. What is invisible is left out before the page is cut."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias, TypedDict

from attrs import frozen

from store import outbox
from store.database import Reader
from store.errors import Code, HubError
from store.events import names
from store.events.projection import Event, EventView, project
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import EVERYONE
from store.jsontext import encode
from store.outbox import Appended, Window
from store.tasks import records as tasks

DECIDERS = "deciders"  # as a reader: all who may decide in the scope

_PRIVATE_APPROVAL = "notifies = 1 AND reader_id <> '' AND type GLOB 'approval.*'"


class Audience(NamedTuple):
    scope_id: str
    reader_id: str


class ReplayWindow(TypedDict):
    minCursor: int
    maxCursor: int


class FeedPosition(TypedDict):
    cursor: int
    hasMore: bool
    replayWindow: ReplayWindow


class FeedPage(FeedPosition):
    items: list[EventView]


@frozen
class Page:
    items: list[EventView]
    cursor: int
    has_more: bool
    window: Window

    def position(self) -> FeedPosition:
        replay_window = ReplayWindow(minCursor=self.window.floor, maxCursor=self.window.head)
        return {"cursor": self.cursor, "hasMore": self.has_more, "replayWindow": replay_window}

    def to_json(self) -> FeedPage:
        return {"items": self.items, **self.position()}


# A condition on the outbox, and the values for it.
_Range: TypeAlias = tuple[str, *tuple[object, ...]]


def audiences_of(caller: Caller, scope_name: str | None) -> frozenset[Audience]:
    return frozenset(
        Audience(scope.id, reader_id)
        for scope in caller.scopes(scope_name)
        for reader_id in (EVERYONE, caller.id, DECIDERS)
        if reader_id != DECIDERS or caller.may(Action.DECIDE, scope.id)
    )


def audiences_notified(event: Appended) -> list[Audience]:
    told = [Audience(event.scope_id, event.reader_id)]
    return [*told, Audience(event.scope_id, DECIDERS)] if names.concerns_deciders(event.type) else told


def notifications(db: Reader, caller: Caller, audiences: Iterable[Audience], cursor: int, limit: int) -> Page:
    """Each audience is one index range, so a page costs the same however much is hidden from it."""
    ranges: list[_Range] = [
        (f"{_PRIVATE_APPROVAL} AND scope_id = ?", audience.scope_id)
        if audience.reader_id == DECIDERS
        else ("notifies = 1 AND scope_id = ? AND reader_id = ?", *audience)
        for audience in audiences
    ]
    return _page(db, caller, ranges, cursor, limit, names.canonical)


def of_task(db: Reader, caller: Caller, task_id: str, cursor: int, limit: int) -> Page:
    tasks.readable(db, caller, task_id)
    visible = ("task_id = ? AND reader_id IN (?, ?)", task_id, EVERYONE, caller.id)
    return _page(db, caller, [visible], cursor, limit, str)


def latest_of_task(db: Reader, caller: Caller, task_id: str, limit: int) -> Page:
    sql = "SELECT seq FROM outbox WHERE task_id = ? ORDER BY seq DESC LIMIT 1 OFFSET ?"
    return of_task(db, caller, task_id, db.value(sql, task_id, limit) or 0, limit)


def for_administrator(db: Reader, caller: Caller, scope_name: str | None, cursor: int, limit: int) -> Page:
    """Steps as well as notifications, though still none of another's private task. It may scan the window."""
    managed = [scope.id for scope in caller.scopes(scope_name, Action.MANAGE)]
    if not managed:
        message = "Only an administrator reads a scope's event feed. Yours is /v1/notifications."
        raise HubError(Code.FORBIDDEN_ACTION, message, action=Action.MANAGE)
    visible = (
        f"scope_id IN (SELECT value FROM json_each(?)) AND (reader_id IN (?, ?) OR {_PRIVATE_APPROVAL})",
        encode(managed).decode(),
        EVERYONE,
        caller.id,
    )
    return _page(db, caller, [visible], cursor, limit, str)


def _page(
    db: Reader, caller: Caller, ranges: list[_Range], cursor: int, limit: int, name: Callable[[str], str]
) -> Page:
    with db.snapshot():
        window = outbox.window(db)
        _require_within(window, cursor)
        found = {
            event.seq: event
            for condition, *values in ranges
            for event in db.records(
                Event,
                f"SELECT * FROM outbox WHERE {condition} AND seq > ? ORDER BY seq LIMIT ?",
                *values,
                cursor,
                limit + 1,
            )
        }
        shown = [found[seq] for seq in sorted(found)[:limit]]
        items = [project(db, caller, event, name(event.type)) for event in shown]
    has_more = len(found) > limit
    return Page(items, shown[-1].seq if has_more else window.head, has_more, window)


def _require_within(window: Window, cursor: int) -> None:
    if cursor > window.head:
        raise HubError(Code.INVALID_PAYLOAD, "This hub never gave out that cursor. Start again from 0.")
    if 0 < cursor < window.floor:
        message = (
            "Events after this cursor have been pruned. Read the current state, then go on from cursor 0."
        )
        raise HubError(Code.CURSOR_EXPIRED, message, minCursor=window.floor)
