"""A run's only way out: POSTs to the listed paths of one address, with no credential but the worker's choice."""

from collections.abc import Callable, Collection, Mapping
from contextlib import aclosing, suppress

import h11
import httpx2
import trio
from attrs import field, frozen

from actors.upstream.masking import MASK
from store import jsontext

_CONNECTIONS = 32
_RETRY_SECONDS = 0.25
_MAX_REQUEST_BYTES = 32 * 2**20  # for one request, and for all that are open at once
_CREDENTIALS = frozenset({"authorization", "x-api-key", "cookie"})
_KEPT_BACK = _CREDENTIALS | {"host", "connection", "content-length", "transfer-encoding", "accept-encoding"}
_PASSED_BACK = ("content-type", "retry-after")


@frozen
class Gateway:
    http: httpx2.AsyncClient
    url: str
    paths: Collection[str]
    key_headers: Mapping[str, str] = field(factory=dict, repr=False)  # in place of the run's own
    key: str | None = field(default=None, repr=False)
    # Gets each request's body with the status of its answer, and in the end the status, if one came, and both sizes.
    on_status: Callable[[bytes, int], None] = lambda *_: None
    on_end: Callable[[int | None, int, int], None] = lambda *_: None
    patience: float = 0  # seconds for which a connection is tried again

    async def serve(self, listener: trio.SocketListener) -> None:
        slots, visitors = trio.Semaphore(_CONNECTIONS), set[_Visitor]()
        async with trio.open_nursery() as nursery:
            while True:
                await slots.acquire()
                nursery.start_soon(self._converse, await listener.accept(), slots, visitors)

    async def _converse(
        self, stream: trio.SocketStream, slots: trio.Semaphore, visitors: set["_Visitor"]
    ) -> None:
        """One request a connection, and an answer that ends with it."""
        visitors.add(visitor := _Visitor(stream, visitors))
        async with stream:
            with suppress(trio.BrokenResourceError, h11.ProtocolError, httpx2.HTTPError):
                await self._answer(visitor)
            visitors.remove(visitor)
        slots.release()

    async def _answer(self, visitor: "_Visitor") -> None:
        request, body = await visitor.request()
        target = request.target.decode()
        if target.partition("?")[0] not in self.paths:
            await visitor.refuse(403, "A run reaches only the hub's tools and its pinned model.")
        elif request.method != b"POST":
            await visitor.refuse(405, "A run sends only POST requests.")
        else:
            await self._relay(visitor, self._outgoing(request, target, body))

    def _outgoing(self, request: h11.Request, target: str, body: bytes) -> httpx2.Request:
        headers = httpx2.Headers([pair for pair in request.headers if pair[0].decode() not in _KEPT_BACK])
        headers.update(self.key_headers)
        return httpx2.Request("POST", self.url.rstrip("/") + target, headers=headers, content=body)

    async def _relay(self, visitor: "_Visitor", request: httpx2.Request) -> None:
        status, received = None, 0
        try:
            try:
                response = await self._send(request)
            except httpx2.HTTPError as error:
                self.on_status(request.content, status := 502)
                await visitor.refuse(status, f"The worker could not reach it ({type(error).__name__}).")
                return
            async with aclosing(response):
                status = response.status_code
                self.on_status(request.content, status)
                passed = {name: response.headers[name] for name in _PASSED_BACK if name in response.headers}
                await visitor.begin(status, passed)
                held = b""
                async for chunk in response.aiter_bytes():
                    received += len(chunk)
                    ready, held = self._without_key(held + chunk)
                    await visitor.send(h11.Data(ready))
                await visitor.send(h11.Data(held))
                await visitor.send(h11.EndOfMessage())
        finally:
            self.on_end(status, len(request.content), received)

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        """Only what never left is tried again."""
        deadline = trio.current_time() + self.patience
        while True:
            try:
                return await self.http.send(request, stream=True)
            except httpx2.ConnectError:
                if trio.current_time() >= deadline:
                    raise
            await trio.sleep(_RETRY_SECONDS)

    def _without_key(self, data: bytes) -> tuple[bytes, bytes]:
        """An endpoint may quote the key. What could be its beginning is held back for the next chunk."""
        if not self.key:
            return data, b""
        key = self.key.encode()
        data = data.replace(key, MASK.encode())
        ends = range(max(len(data) - len(key) + 1, 0), len(data))
        cut = next((at for at in ends if key.startswith(data[at:])), len(data))
        return data[:cut], data[cut:]


class _Visitor:
    def __init__(self, stream: trio.SocketStream, everyone: Collection["_Visitor"]) -> None:
        self._stream = stream
        self._everyone = everyone
        self.size = 0
        self._protocol = h11.Connection(h11.SERVER)

    async def request(self) -> tuple[h11.Request, bytes]:
        head, body = await self._next(), bytearray()
        if not isinstance(head, h11.Request):
            raise trio.BrokenResourceError
        while isinstance(piece := await self._next(), h11.Data):
            body += piece.data
            self.size = len(body)
            if self.size > _MAX_REQUEST_BYTES:
                await self.refuse(413, f"A run's request may have {_MAX_REQUEST_BYTES:,} bytes.")
                raise trio.BrokenResourceError
            if sum(visitor.size for visitor in self._everyone) > _MAX_REQUEST_BYTES:
                await self.refuse(429, "The run's open requests are too large. Send this one again later.")
                raise trio.BrokenResourceError
        return head, bytes(body)

    async def begin(self, status: int, headers: Mapping[str, str]) -> None:
        await self.send(h11.Response(status_code=status, headers=[*headers.items(), ("connection", "close")]))

    async def refuse(self, status: int, message: str) -> None:
        await self.begin(status, {"content-type": "application/json"})
        await self.send(h11.Data(jsontext.encode({"error": {"message": message}})))
        await self.send(h11.EndOfMessage())

    async def send(self, event: h11.Event) -> None:
        if isinstance(event, h11.EndOfMessage):
            self.size = 0  # before the client can hear of the end, and ask again
        if not isinstance(event, h11.Data) or event.data:
            await self._stream.send_all(self._protocol.send(event) or b"")

    async def _next(self) -> object:
        while (event := self._protocol.next_event()) is h11.NEED_DATA:
            self._protocol.receive_data(await self._stream.receive_some())
        return event
