"""What every request passes before its door: it gets an id and a seat, and its reply is counted and logged."""

import itertools
import secrets
import time
from contextlib import suppress
from functools import partial
from typing import Any

import structlog
import trio
from hypercorn.middleware import ProxyFixMiddleware

from actors import traces
from actors.traces import Trace
from hub import web
from hub.api.app import create_app
from hub.mcp.channel import CallerLeft, Channel
from hub.mcp.endpoint import Endpoint, refuse
from hub.operations import context
from hub.services import Hub
from hub.serving.capacity import Capacity, Seat
from hub.web import Receive, Scope, Send
from store.errors import Code, HubError

_SMALL_BYTES = 64 * 1024  # the cap on connections is bound enough for a body or a reply of this size
_ANONYMOUS = b""
_LAST_WORDS_SECONDS = 0.5
_STOPPING = "The hub is stopping. What it has accepted is on record: repeat the request once it is back."

log = structlog.get_logger()


class Front:
    def __init__(self, hub: Hub, capacity: Capacity) -> None:
        self._hub = hub
        self._capacity = capacity
        self._quart: Any = create_app(hub)
        if proxies := hub.settings.trusted_proxies:  # or else all who sign in would count as one address
            self._quart = ProxyFixMiddleware(self._quart, trusted_hops=proxies)
        self._mcp = Endpoint(hub)
        self._ids = map(f"req_{secrets.token_hex(4)}{{:x}}".format, itertools.count())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._quart(scope, receive, send)
            return
        request = _Request(self._hub, self._capacity, next(self._ids), scope, receive, send)
        refusal = None
        try:
            body = request.take_seat()
            await (self._mcp if request.door == "mcp" else self._quart)(scope, body, request.send)
        except* HubError as refusals:
            refusal = _refusal_in(refusals)
        except* trio.Cancelled:
            if self._hub.stopping.is_set() and not request.replying:  # in place of the server's bare 500
                with trio.move_on_after(_LAST_WORDS_SECONDS, shield=True):
                    await request.refuse(HubError(Code.HUB_UNREACHABLE, _STOPPING))
            raise
        finally:
            request.leave_seat()
        if refusal:
            await request.refuse(refusal)


class _Request:
    def __init__(
        self, hub: Hub, capacity: Capacity, request_id: str, scope: Scope, receive: Receive, send: Send
    ) -> None:
        path = scope["path"]
        self.door = "mcp" if path in ("/mcp", "/mcp/") else "api" if path.startswith("/v1/") else "other"
        self.replying = False
        self._hub = hub
        self._capacity = capacity
        self._id = request_id
        self._scope = scope
        self._receive = receive
        self._send = send
        self._began = time.perf_counter()
        self._seat: Seat | None = None
        self._received = 0
        traces.current.set(Trace(request_id, traces.parent_in(scope["headers"])))

    def take_seat(self) -> Receive:
        """Refuse the request, or give the way to read its body."""
        headers = dict(self._scope["headers"])
        declared = int(headers.get(b"content-length", 0))
        large = declared > _SMALL_BYTES or b"transfer-encoding" in headers
        client = headers.get(b"authorization") or headers.get(b"cookie", _ANONYMOUS)
        client = self._proven(client) if large else client
        seat = self._seat = self._capacity.admit(
            client, self._began, refusable=self._scope["method"] == "GET"
        )
        context.room_for_reply.set(self._room_for_reply)
        if declared > _SMALL_BYTES and client != _ANONYMOUS:  # a stranger's word reserves nothing
            self._capacity.hold_body(seat, declared)
        return partial(self._receive_metered, seat) if large else self._receive

    def leave_seat(self) -> None:
        if self._seat:
            self._capacity.release(self._seat)
            self._seat = None

    async def send(self, message: Any) -> None:
        if message["type"] == "http.response.start":
            if self._seat:
                self._seat_reply(self._seat, dict(message["headers"]))
            self.replying = True
            message["headers"].append((b"x-request-id", self._id.encode()))
            self._record(message["status"])
        await self._send(message)

    async def refuse(self, refusal: HubError) -> None:
        if self.replying:
            log.error("reply cut short", code=refusal.code, **refusal.details)
            return
        with suppress(CallerLeft):
            await refuse(Channel(self._scope, self._receive, self.send), refusal)

    def _proven(self, client: bytes) -> bytes:
        """Made-up tokens share one allowance."""
        try:
            web.caller_of(self._hub, client.decode("latin-1"))
        except HubError:
            return _ANONYMOUS
        return client

    async def _receive_metered(self, seat: Seat) -> Any:
        """Quart keeps whatever arrives, also for a route that takes no body."""
        message = await self._receive()
        self._received += len(message.get("body", b""))
        if self._received > max(_SMALL_BYTES, seat.body_bytes):
            self._capacity.hold_body(seat, self._received)
        return message

    async def _room_for_reply(self, size: int) -> None:
        assert self._seat
        wait = partial(self._capacity.expect_reply, self._seat, size)
        if self.door == "mcp":  # a caller who leaves meanwhile must not count as answered
            await Channel(self._scope, self._receive, self._send).while_connected(wait)
        else:  # Quart sees to that by cancelling
            await wait()

    def _seat_reply(self, seat: Seat, headers: dict[bytes, bytes]) -> None:
        self._capacity.step_aside(seat)
        size = int(headers.get(b"content-length", 0))
        if size > _SMALL_BYTES and b"content-disposition" not in headers:  # a download is never held whole
            self._capacity.hold_reply(seat, size)

    def _record(self, status: int) -> None:
        seconds = time.perf_counter() - self._began
        self._hub.metrics.count_request(self.door, status, seconds)
        if self._hub.settings.log_requests or status >= 500:
            # Never the query or a console path, either of which may hold a secret.
            path = self._scope["path"][:200] if self.door != "other" else None
            log.info(
                "request", method=self._scope["method"], path=path, status=status, ms=round(seconds * 1000, 1)
            )


def _refusal_in(error: Any) -> HubError:
    while not isinstance(error, HubError):
        error = error.exceptions[0]
    return error
