"""What every request passes before its door: it gets an id, and its reply is counted and logged."""

import itertools
import secrets
import time
from typing import Any

import structlog
from hypercorn.middleware import ProxyFixMiddleware

from actors import traces
from actors.traces import Trace
from hub.api.app import create_app
from hub.mcp.endpoint import Endpoint
from hub.services import Hub
from hub.web import Receive, Scope, Send

log = structlog.get_logger()


class Front:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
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

        async def send_counted(message: Any) -> None:
            if message["type"] == "http.response.start":
                message["headers"].append((b"x-request-id", trace.request_id.encode()))
                self._record(scope, door, message["status"], time.perf_counter() - began)
            await send(message)

        await (self._mcp if door == "mcp" else self._quart)(scope, receive, send_counted)

    def _record(self, scope: Scope, door: str, status: int, seconds: float) -> None:
        self._hub.metrics.count_request(door, status, seconds)
        if self._hub.settings.log_requests or status >= 500:
            # Never the query or a console path, either of which may hold a secret.
            path = scope["path"][:200] if door != "other" else None
            log.info("request", method=scope["method"], path=path, status=status, ms=round(seconds * 1000, 1))
