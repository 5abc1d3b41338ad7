"""What every request passes before its door: it gets an id and a seat, and its reply is counted and logged."""

import itertools
import secrets
import time
from contextlib import suppress
from functools import partial
from typing import Any

import structlog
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
from store.errors import HubError

_SMALL_BYTES = 64 * 1024  # the cap on connections is bound enough for a body or a reply of this size
_ANONYMOUS = b""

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
        path, began = scope["path"], time.perf_counter()
        door = "mcp" if path in ("/mcp", "/mcp/") else "api" if path.startswith("/v1/") else "other"
        trace = Trace(next(self._ids), traces.parent_in(scope["headers"]))
        traces.current.set(trace)
        headers, seat, replying, refusal = dict(scope["headers"]), None, False, None

        async def send_counted(message: Any) -> None:
            nonlocal replying
            if message["type"] == "http.response.start":
                if seat:
                    self._seat_reply(seat, dict(message["headers"]))
                replying = True
                message["headers"].append((b"x-request-id", trace.request_id.encode()))
                self._record(scope, door, message["status"], time.perf_counter() - began)
            await send(message)

        async def room_for_reply(size: int) -> None:
            assert seat
            wait = partial(self._capacity.expect_reply, seat, size)
            # A caller who leaves meanwhile must not count as answered. Quart sees to that by cancelling.
            await (Channel(scope, receive, send).while_connected(wait) if door == "mcp" else wait())

        declared, chunked = int(headers.get(b"content-length", 0)), b"transfer-encoding" in headers
        client = headers.get(b"authorization") or headers.get(b"cookie", _ANONYMOUS)
        large = chunked or declared > _SMALL_BYTES
        try:
            client = self._proven(client) if large else client
            seat = self._capacity.admit(client, began, refusable=scope["method"] == "GET")
            context.room_for_reply.set(room_for_reply)
            if declared > _SMALL_BYTES and seat.client != _ANONYMOUS:  # a stranger's word reserves nothing
                self._capacity.hold_body(seat, declared)
            body = self._metered(seat, receive) if large else receive
            await (self._mcp if door == "mcp" else self._quart)(scope, body, send_counted)
        except* HubError as refusals:
            refusal = _refusal_in(refusals)
        finally:
            if seat:
                self._capacity.release(seat)
                seat = None
        if refusal and replying:
            log.error("reply cut short", code=refusal.code, **refusal.details)
        elif refusal:
            with suppress(CallerLeft):
                await refuse(Channel(scope, receive, send_counted), refusal)

    def _proven(self, client: bytes) -> bytes:
        """Made-up tokens share one allowance."""
        try:
            web.caller_of(self._hub, client.decode("latin-1"))
        except HubError:
            return _ANONYMOUS
        return client

    def _metered(self, seat: Seat, receive: Receive) -> Receive:
        """Quart keeps whatever arrives, also for a route that takes no body."""
        size = 0

        async def metered() -> Any:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > max(_SMALL_BYTES, seat.body_bytes):
                self._capacity.hold_body(seat, size)
            return message

        return metered

    def _seat_reply(self, seat: Seat, headers: dict[bytes, bytes]) -> None:
        self._capacity.step_aside(seat)
        size = int(headers.get(b"content-length", 0))
        if size > _SMALL_BYTES and b"content-disposition" not in headers:  # a download is never held whole
            self._capacity.hold_reply(seat, size)

    def _record(self, scope: Scope, door: str, status: int, seconds: float) -> None:
        self._hub.metrics.count_request(door, status, seconds)
        if self._hub.settings.log_requests or status >= 500:
            # Never the query or a console path, either of which may hold a secret.
            path = scope["path"][:200] if door != "other" else None
            log.info("request", method=scope["method"], path=path, status=status, ms=round(seconds * 1000, 1))


def _refusal_in(error: Any) -> HubError:
    while not isinstance(error, HubError):
        error = error.exceptions[0]
    return error
