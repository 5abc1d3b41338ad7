"""One HTTP exchange, straight on ASGI: this is the hot path, and it needs nothing that Quart adds."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Self, TypeVar

import trio

from hub.web import Receive, Scope, Send

T = TypeVar("T")


class CallerLeft(Exception):  # noqa: N818
    """The client closed its connection."""


class Channel:
    """Iterating gives the request's body."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.method: str = scope["method"]
        self._headers: dict[bytes, bytes] = dict(scope["headers"])
        self._receive = receive
        self._send = send
        self._more_body = True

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
        """Wait, unless the client leaves first. `wait` must not raise."""

        async def watch() -> None:
            await self._receive()
            nursery.cancel_scope.cancel()

        done: list[T] = []
        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch)
            done.append(await wait())
            nursery.cancel_scope.cancel()
        if not done:
            raise CallerLeft
        return done[0]

    async def reply(self, status: int, body: bytes = b"", headers: Mapping[str, str] | None = None) -> None:
        head = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        if headers:
            head += [(name.encode(), value.encode()) for name, value in headers.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": head})
        await self._send({"type": "http.response.body", "body": body})
