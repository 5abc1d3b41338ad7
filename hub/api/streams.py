"""The two transports of a subscriber: server-sent events and a websocket."""

from collections.abc import AsyncIterator
from contextlib import AbstractContextManager
from typing import Annotated, cast

import trio
from attrs import evolve
from quart import Response, request, websocket

from actors.events.subscriber import Message, Subscriber
from hub.operations import events
from hub.operations.context import Context
from hub.operations.events import StreamQuery
from hub.operations.replies import Bare
from store import jsontext, shapes

_SSE_HEADERS = {
    "content-type": "text/event-stream",
    "cache-control": "no-store",
    "x-accel-buffering": "no",  # or nginx holds events back
}
_NORMAL_CLOSURE = 1000


async def over_sse(
    context: Context, query: StreamQuery
) -> Annotated[Response, Bare("text/event-stream", str)]:
    """A `notification` holds an EventView, and a `cursor` a FeedPosition. Any other event ends the stream."""
    # A browser reconnects to the same address, so its header is newer than the cursor in the query.
    if last_id := request.headers.get("last-event-id"):
        query = evolve(query, cursor=shapes.parse(StreamQuery, {"cursor": last_id}, from_text=True).cursor)
    # Quart sends the body after this returns, and never starts it if the client has left by then. So the
    # slot is held by a task beside this one, which Quart cancels however the request ends.
    request_tasks = cast(trio.Nursery, trio.lowlevel.current_task().parent_nursery)
    subscriber = await request_tasks.start(_hold, events.subscription(context, query))
    return Response(_sse_body(subscriber), 200, _SSE_HEADERS)


async def over_websocket(context: Context, query: StreamQuery) -> None:
    socket = websocket._get_current_object()  # type: ignore[attr-defined]

    async def ignore_incoming() -> None:
        """Left unread, the client's messages would hide its disconnect."""
        while True:
            await socket.receive()

    with events.subscription(context, query) as subscriber:
        await socket.accept()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(ignore_incoming)
            async for messages in subscriber:
                for message in messages:
                    await socket.send(jsontext.encode(message._asdict()).decode())
            nursery.cancel_scope.cancel()
    await socket.close(_NORMAL_CLOSURE)


async def _hold(
    subscription: AbstractContextManager[Subscriber], task_status: trio.TaskStatus[Subscriber]
) -> None:
    with subscription as subscriber:
        task_status.started(subscriber)
        await trio.sleep_forever()


async def _sse_body(subscriber: Subscriber) -> AsyncIterator[bytes]:
    async for messages in subscriber:
        yield b"".join(map(_sse_frame, messages))


def _sse_frame(message: Message) -> bytes:
    resume = b"" if message.id is None else b"id: %d\n" % message.id
    return b"event: %b\n%bdata: %b\n\n" % (message.event.encode(), resume, jsontext.encode(message.data))
