"""Reading events: a task's, one's notifications and an administrator's feed."""

from contextlib import AbstractContextManager
from typing import Annotated, TypeAlias, TypedDict

import trio
from attrs import frozen
from msgspec import Meta

from actors.bodies import query_in_thread
from actors.events.subscriber import Subscriber
from hub.operations.context import Context
from hub.operations.replies import Download, StoredJson
from store.events import pages, projection
from store.events.pages import FeedPage, ReplayWindow
from store.events.projection import EventView
from store.ids import SECOND
from store.shapes import Name

Cursor: TypeAlias = Annotated[int, Meta(ge=0, le=2**63 - 1)]


@frozen
class TaskEventQuery:
    id: str
    after: Cursor = 0
    limit: Annotated[int, Meta(ge=1, le=500)] = 500
    wait_ms: Annotated[int, Meta(ge=0, le=30_000)] = 0
    scope: Name | None = None


@frozen
class LatestEvents:
    id: str
    limit: Annotated[int, Meta(ge=1, le=500)] = 100
    scope: Name | None = None


@frozen
class FeedQuery:
    cursor: Cursor = 0
    limit: Annotated[int, Meta(ge=1, le=200)] = 100
    scope: Name | None = None


@frozen
class StreamQuery:
    cursor: Cursor = 0
    scope: Name | None = None


@frozen
class BySeq:
    seq: Annotated[int, Meta(ge=1, le=2**63 - 1)]
    scope: Name | None = None


class TaskEventPage(TypedDict):
    items: list[EventView]
    after: int
    hasMore: bool
    replayWindow: ReplayWindow


async def task_events(context: Context, request: TaskEventQuery) -> TaskEventPage:
    feeds, deadline = context.hub.feeds, trio.current_time() + request.wait_ms / SECOND
    with feeds.bell([request.id]) as bell:
        page = pages.of_task(context.db, context.caller, request.id, request.after, request.limit)
        while not page.items and trio.current_time() < deadline and not feeds.stopped:
            bell.clear(page.cursor)
            await feeds.wait(bell, deadline)
            cursor = feeds.cursor_for(bell)
            page = pages.of_task(context.db, context.current_caller(), request.id, cursor, request.limit)
    after = page.items[-1]["seq"] if page.items else request.after
    if after and page.window.head - after > context.hub.settings.retention.guaranteed // 2:
        after = page.cursor  # or other tasks' events would soon push this reader out of the window
    window = page.position()["replayWindow"]
    return {"items": page.items, "after": after, "hasMore": page.has_more, "replayWindow": window}


async def latest_events(context: Context, request: LatestEvents) -> list[EventView]:
    """The end of a task's events, oldest first."""
    return pages.latest_of_task(context.db, context.caller, request.id, request.limit).items


async def notifications(context: Context, request: FeedQuery) -> FeedPage:
    audiences = pages.audiences_of(context.caller, request.scope)
    return pages.notifications(context.db, context.caller, audiences, request.cursor, request.limit).to_json()


async def admin_events(context: Context, request: FeedQuery) -> FeedPage:
    page = await query_in_thread(
        context.db.folder,
        pages.for_administrator,
        context.caller,
        request.scope,
        request.cursor,
        request.limit,
    )
    return page.to_json()


async def event_content(context: Context, request: BySeq) -> StoredJson:
    return Download(projection.body(context.db, context.caller, request.seq), "application/json")


def subscription(context: Context, request: StreamQuery) -> AbstractContextManager[Subscriber]:
    hub = context.hub
    subscriber = Subscriber(
        hub.feeds, hub.db, hub.clock, context.caller, request.scope, hub.settings.keep_alive_seconds
    )
    return subscriber.subscribed(request.cursor)
