"""One HTTP exchange, straight on ASGI: this is the hot path, and it needs nothing that Quart adds."""

from collections.abc import Awaitable, Callable, Mapping
from functools import lru_cache
from typing import Protocol, Self, TypeVar

import outcome
import trio

from hub.web import Receive, Scope, Send

T = TypeVar("T")

_KEEP_ALIVE_SECONDS = 15
_JSON_HEAD = [(b"content-type", b"application/json")]
_STREAM_HEAD = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),
]


class CallerLeft(BaseException):
    """The client closed its connection. Like a cancellation, this is no fault for anyone to report."""


class Outlet(Protocol):
    """The way back for one message."""

    @property
    def can_stream(self) -> bool: ...

    def header(self, name: bytes) -> str: ...

    async def while_connected(self, wait: Callable[[], Awaitable[T]]) -> T:
        """Wait, unless the client leaves first."""

    async def emit(self, message: bytes) -> None:
        """Send a message ahead of the response, which makes the reply an event stream."""

    async def finish(self, response: bytes | None, status: int = 200) -> None:
        """Send the response, or acknowledge a message that has none."""


class Channel:
    """Iterating gives the request's body."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.method: str = scope["method"]
        self._headers: dict[bytes, bytes] = dict(scope["headers"])
        self.takes_json, self.can_stream = _accepted(self._headers.get(b"accept", b"*/*"))
        self._cut_off: trio.Event = scope["state"]["cut_off"]
        self._receive = receive
        self._send = send
        self._more_body = True
        self._streaming = False
        self._sending: trio.Lock | None = None

    def header(self, name: bytes) -> str:
        return self._headers.get(name, b"").decode("latin-1")

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        if not self._more_body:
            raise StopAsyncIteration
        event = await self._receive()
        if event["type"] == "http.disconnect":
            raise CallerLeft
        self._more_body = event["more_body"]
        return bytes(event["body"])

    async def while_connected(self, wait: Callable[[], Awaitable[T]]) -> T:
        left = False

        async def watch() -> None:
            nonlocal left
            while not left:
                with trio.move_on_after(_KEEP_ALIVE_SECONDS):
                    await self._receive()
                    left = True
                if self._streaming and not left:
                    await self._write(b":\n\n")
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch)
            # Captured, so that an error comes out as itself and not inside a group.
            ended = await outcome.acapture(wait)
            nursery.cancel_scope.cancel()
        if left:
            raise CallerLeft
        return ended.unwrap()

    async def emit(self, message: bytes) -> None:
        await self._write(_event(message))

    async def finish(self, response: bytes | None, status: int = 200) -> None:
        if response is None:
            await self.reply(202)
        elif self._streaming or (status == 200 and not self.takes_json):
            await self._stream(_event(response))  # the last, which may be large: it takes what time it needs
            await self._send({"type": "http.response.body"})
        else:
            await self.reply(status, response)
        if self._cut_off.is_set():
            raise CallerLeft

    async def reply(self, status: int, body: bytes = b"", headers: Mapping[str, str] | None = None) -> None:
        head = [*(_JSON_HEAD if body else ()), (b"content-length", b"%d" % len(body))]
        if headers:
            head += [(name.encode(), value.encode()) for name, value in headers.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": head})
        await self._send({"type": "http.response.body", "body": body})

    async def _write(self, chunk: bytes) -> None:
        self._sending = self._sending or trio.Lock()
        async with self._sending:
            # Half an event would spoil the stream, so only a client that has stopped reading is cut off.
            with trio.move_on_after(_KEEP_ALIVE_SECONDS, shield=True) as patience:
                await self._stream(chunk)
        if patience.cancelled_caught:
            raise CallerLeft

    async def _stream(self, chunk: bytes) -> None:
        if not self._streaming:
            self._streaming = True
            await self._send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEAD})
        await self._send({"type": "http.response.body", "body": chunk, "more_body": True})


def _event(message: bytes) -> bytes:
    # An upstream's own line breaks are only white space, but they would end an event.
    return b"event: message\ndata: %b\n\n" % message.translate(None, b"\r\n")


@lru_cache(maxsize=64)
def _accepted(header: bytes) -> tuple[bool, bool]:
    """Whether JSON will do, and whether an event stream will."""
    ranges = {each.partition(b";")[0].strip() for each in header.lower().split(b",")}
    return (
        not ranges.isdisjoint({b"application/json", b"application/*", b"*/*"}),
        not ranges.isdisjoint({b"text/event-stream", b"text/*", b"*/*"}),
    )
