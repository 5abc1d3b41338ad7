"""One MCP request over HTTP, read by the task that waits for it."""

from typing import TYPE_CHECKING

import trio

from actors.executor import Target
from actors.upstream import headers, messages
from actors.upstream.connection import Connection
from actors.upstream.framing import Events
from actors.upstream.messages import Stale
from actors.upstream.session import MODERN, Arrival, Request
from store.errors import Code, HubError
from store.jsontext import JsonObject
from store.outcomes import Lost, Refused

if TYPE_CHECKING:
    from actors.upstream.http import HttpSession

_MAX_ERROR_BYTES = 64 * 1024
_MAX_RETRY_SECONDS = 30.0


class HttpRequest(Request):
    session: "HttpSession"

    def __init__(self, session: "HttpSession", target: Target) -> None:
        super().__init__(session, target)
        self._credential = headers.credential(target, session.private)
        self.connection: Connection | None = session.pool.take()
        self._due = b""  # an HTTP request that waits for a connection
        self._due_at = 0.0
        self._body = bytearray()
        self._events: Events | None = None

    def transmit(self, params: JsonObject, body: bytes) -> None:
        parent = params.get("_meta", {}).get("traceparent")
        routing = headers.line("traceparent", parent) if parent else b""
        if self.session.version == MODERN:
            routing += headers.routing(self.method, params, self.session.mirrors)
        self.start(b"POST", routing, body)

    def start(self, verb: bytes, lines: bytes = b"", body: bytes = b"") -> None:
        self._due = self._compose(verb, lines, body)
        self.connection = self.session.pool.check(self.connection)
        self._send_due()

    async def next(self) -> Arrival:
        while not self.arrivals:
            await self.advance()
        return self.arrivals.popleft()

    async def advance(self) -> None:
        if connection := self.connection:
            if self._events and self._events.pause_seconds:
                await trio.sleep(self._events.pause_seconds)
            if not connection.closed:
                await connection.advance()
            if not self.ended:
                self._absorb(connection)
            return
        try:
            await trio.sleep_until(self._due_at)
            self.connection = await self.session.pool.connect()
        except HubError as error:
            self.end(Refused(error))
        self._send_due()

    def wake(self) -> None:
        if self.connection and not self.connection.complete:
            self.connection.wake()

    def cancel(self) -> None:
        if self._due and not self.began:
            self.end(Refused(messages.cancelled()))
        elif self.session.version != MODERN:
            super().cancel()
        elif self.connection:
            self.end(Lost(messages.cancelled()))
            self.connection.close()  # the only way to cancel in this revision

    def close(self) -> None:
        connection, self.connection = self.connection, None
        if connection and (connection.complete or self._stream_is_ending()):
            self.session.pool.give_back(connection)
        elif connection:
            connection.close()
        super().close()

    def _stream_is_ending(self) -> bool:
        """The response has come, and the end of its stream will likely follow before the next request."""
        return self.ended and self._events is not None and not self._events.overflowed

    def _compose(self, verb: bytes, lines: bytes, body: bytes = b"") -> bytes:
        head = self.session.head()
        return b"%b%b%b%bContent-Length: %d\r\n\r\n%b" % (
            verb,
            head,
            self._credential,
            lines,
            len(body),
            body,
        )

    def _send_due(self) -> None:
        if self.connection and not self.ended:
            self.connection.send(self._due)
            self._due = b""

    def _absorb(self, connection: Connection) -> None:
        data, succeeded = b"".join(connection.chunks), 200 <= connection.status < 300
        connection.chunks.clear()
        limit = self.session.max_result_bytes + messages.ENVELOPE_BYTES
        if succeeded and self.method == "initialize":
            self.session.adopt(connection.headers.get(b"mcp-session-id"))
        if succeeded and connection.carries_events:
            events = self._events = self._events or Events(limit)
            for message in filter(None, map(messages.parse, events.feed(data))):
                self.session.route(message, self if self.method else None)
            overflowed = events.overflowed
        else:
            self._body += data
            overflowed = len(self._body) > (limit if succeeded else _MAX_ERROR_BYTES)
        if overflowed and succeeded:
            self.end(messages.too_large(self.target, self.session.max_result_bytes))
        elif not self.ended and (overflowed or connection.complete or connection.closed):
            self._conclude(connection)

    def _conclude(self, connection: Connection) -> None:
        if connection.status >= 300:
            self.end(self._judge(connection.status))
        elif (message := messages.parse(self._body)) and message.method is None:
            self.session.route(message, self)
        elif self._events and self._events.last_id and self.method and self.session.version != MODERN:
            self._resume(connection, self._events.last_id, self._events.retry_seconds)
        elif connection.complete:
            self.end(messages.garbled(self.target))
        else:
            error = messages.failure(self.target, Code.SOURCE_UNREACHABLE, "hung up without an answer")
            self.end(Refused(error) if connection.unsent else Lost(error))

    def _resume(self, connection: Connection, last_id: bytes, delay: float) -> None:
        """An older server may end a stream early and give the rest to a GET, which runs nothing again."""
        connection.close()
        self.connection, self._events, self.began = None, None, True
        self._due = self._compose(b"GET", headers.line("Last-Event-ID", last_id.decode(errors="replace")))
        self._due_at = trio.current_time() + min(delay, _MAX_RETRY_SECONDS)

    def _judge(self, status: int) -> Refused | Lost | Stale:
        outcome = messages.judge_status(self.target, status, bytes(self._body))
        code = outcome.error.details.get("rpcCode")
        if status == 404:
            forgotten = code != messages.METHOD_NOT_FOUND
        else:  # many servers tell of an unknown session with a 400
            about_session = code != messages.INVALID_PARAMS and b"session" in self._body.lower()
            outdated = code in (messages.HEADER_MISMATCH, messages.UNSUPPORTED_VERSION)
            forgotten = status == 400 and (about_session or outdated)
        return Stale(outcome.error) if forgotten else outcome
