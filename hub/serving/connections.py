"""Hypercorn's HTTP/1.1 and websocket protocols on trio streams.

Its own trio driver waits for ever on a client that never reads, ends the whole server if one connection fails,
and spends a task and two packets on each reply.
"""

import heapq
import math
import socket
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeAlias

import h11
import structlog
import trio
from hypercorn.config import Config
from hypercorn.events import Closed, Event, RawData, Updated
from hypercorn.protocol import events as http
from hypercorn.protocol.h11 import H11Protocol
from hypercorn.trio.worker_context import WorkerContext
from hypercorn.typing import ConnectionState
from hypercorn.utils import wrap_app

from hub.serving.app_tasks import AppTasks
from hub.serving.capacity import Capacity
from hub.settings import Settings
from hub.web import Receive, Scope, Send

App: TypeAlias = Callable[[Scope, Receive, Send], Awaitable[None]]

_PIECE_BYTES = 256 * 1024
_REFUSALS_A_SECOND = 500
_ACCEPT_RETRY_SECONDS = 0.1
_LOOK_AGAIN_SECONDS = 0.02
_BROKEN = (trio.BrokenResourceError, trio.ClosedResourceError)

log = structlog.get_logger()


class _Config(Config):
    keep_alive_max_requests = 2**62
    max_app_queue_size = 128  # Hypercorn deadlocks if this fills while a refusal is being sent
    websocket_max_message_size = 4096  # the feed takes no messages
    include_server_header = False
    loglevel = "WARNING"


class Connections:
    def __init__(self, app: App, settings: Settings, capacity: Capacity, tls: ssl.SSLContext | None) -> None:
        self.config = _Config()
        self.app = wrap_app(app, self.config.wsgi_max_body_size, "asgi")
        self.context = WorkerContext(max_requests=None)
        self.patience = settings.connection_idle_seconds
        self.capacity = capacity
        self._tls = tls
        self._last_turn = -math.inf
        self._open: set[_Connection] = set()

    async def serve(
        self, listener: socket.socket, stopping: trio.Event, task_status: trio.TaskStatus[Any]
    ) -> None:
        """Returns once `stopping` is set and the last request has ended."""
        async with trio.open_nursery() as handlers:
            async with trio.open_nursery() as accepting:
                accepting.start_soon(self._accept, listener, handlers)
                task_status.started(self)
                await stopping.wait()
                accepting.cancel_scope.cancel()
            await self.context.terminated.set()
            for connection in self._open:
                connection.end_if_idle()

    async def finish_replies(self, begun_by: float) -> None:
        """Wait for the replies that are on their way at that time, but for no stream and no long poll."""
        while any(trio.current_time() < begun_by or connection.in_mid_reply for connection in self._open):  # noqa: ASYNC110
            await trio.sleep(_LOOK_AGAIN_SECONDS)

    def next_turn(self) -> float:
        """When a refused client is heard again. Or those that ignore Retry-After would leave no time for work."""
        self._last_turn = max(self._last_turn, trio.current_time()) + 1 / _REFUSALS_A_SECOND
        return self._last_turn

    async def _accept(self, listener: socket.socket, handlers: trio.Nursery) -> None:
        """Many at a time: with one for each turn of a busy loop, newcomers would wait for seconds."""
        listener.setblocking(False)
        with listener:
            while True:
                await trio.lowlevel.wait_readable(listener)
                try:
                    for _ in range(max(1, self.capacity.connections // 32)):
                        handlers.start_soon(self._handle, listener.accept()[0])
                except (BlockingIOError, ConnectionAbortedError):
                    continue
                except OSError as error:  # such as no descriptor left
                    log.error("cannot accept a connection", cause=error.strerror)
                    await trio.sleep(_ACCEPT_RETRY_SECONDS)

    async def _handle(self, accepted: socket.socket) -> None:
        with trio.socket.from_stdlib_socket(accepted) as wrapped:
            await self._converse(trio.SocketStream(wrapped), accepted)

    async def _converse(self, plain: trio.SocketStream, bare: socket.socket) -> None:
        try:
            client, server = plain.socket.getpeername()[:2], plain.socket.getsockname()[:2]
        except OSError:
            return
        stream = (
            trio.SSLStream(plain, self._tls, server_side=True, https_compatible=True) if self._tls else plain
        )
        if len(self._open) >= self.capacity.connections:
            self._make_room()
        connection = _Connection(self, stream, None if self._tls else bare, client, server)
        self._open.add(connection)
        try:
            await connection.run()
        except Exception:
            log.exception("connection failed")
        finally:
            self._open.discard(connection)

    def _make_room(self) -> None:
        """Close those that have been silent longest, of the ones that the hub owes nothing."""
        dispensable = (connection for connection in self._open if connection.awaits_client)
        for connection in heapq.nsmallest(len(self._open) // 16, dispensable, lambda one: one.heard_at):
            self._open.remove(connection)
            connection.end()


class _Connection(H11Protocol):
    def __init__(
        self, owner: Connections, wire: trio.abc.Stream, bare: socket.socket | None, client: Any, server: Any
    ) -> None:
        self._tasks, secure = AppTasks(), isinstance(wire, trio.SSLStream)
        context: Any = owner.context
        self._cut_off = trio.Event()  # ASGI's `send` returns alike whether or not the bytes went out
        super().__init__(
            owner.app,
            owner.config,
            context,
            self._tasks,
            ConnectionState({"cut_off": self._cut_off}),
            secure,
            client,
            server,
            self._act,
        )
        self._wire = wire
        self._bare = bare  # the socket, unless TLS lies in between
        self._patience = owner.patience
        self._owner = owner
        self.heard_at = trio.current_time()
        self._reading = trio.CancelScope(deadline=self.heard_at + self._patience)
        self._resting_until = -math.inf
        self._writing = trio.Lock()
        self._has_length = self._body_follows = False
        self._head = b""

    async def run(self) -> None:
        async with self._tasks:
            with self._reading, suppress(*_BROKEN):
                while data := await self._wire.receive_some(64 * 1024):
                    self.heard_at = trio.current_time()
                    if self.heard_at < self._resting_until:
                        await trio.sleep_until(self._resting_until)
                    await self.handle(RawData(bytes(data)))
            await self.handle(Closed())

    @property
    def awaits_client(self) -> bool:
        return self.stream is None or self.connection.their_state is h11.SEND_BODY

    @property
    def in_mid_reply(self) -> bool:
        return self._writing.locked() or (self._has_length and self.connection.our_state is h11.SEND_BODY)

    def end(self) -> None:
        self._reading.cancel()

    def end_if_idle(self) -> None:
        if self.stream is None:
            self.end()

    async def stream_send(self, event: http.Event) -> None:
        # A stream's head must go out by itself; any other waits for its body, to share a packet with it.
        self._body_follows = isinstance(event, http.Response) and b"content-length" in dict(event.headers)
        if isinstance(event, http.Response):
            self._has_length = self._body_follows
            if event.status_code == 429 and self._owner.capacity.crowded:
                self._resting_until = self._owner.next_turn()
        await super().stream_send(event)

    async def _check_protocol(self, event: Any) -> None:
        """An offer to upgrade to HTTP/2 is passed over."""

    async def _act(self, event: Event) -> None:
        match event:
            case RawData(data) if self._body_follows:
                self._head = data
            case RawData(data) if self._head and len(data) > _PIECE_BYTES:  # too much to copy for one packet
                head, self._head = self._head, b""
                await self._write(memoryview(head), memoryview(data))
            case RawData(data) if self._head:
                data, self._head = self._head + data, b""
                if rest := self._write_at_once(data):
                    await self._write(rest)
            case RawData(data) if data:
                await self._write(memoryview(data))
            case Updated(idle):
                self._reading.deadline = trio.current_time() + self._patience if idle else math.inf
            case Closed():
                self._reading.cancel()

    def _write_at_once(self, data: bytes) -> memoryview:
        """Most replies fit the socket's buffer, and need no deadline and no turn of the loop. Gives the rest."""
        if self._bare is None or self._writing.locked():
            return memoryview(data)
        try:
            return memoryview(data)[self._bare.send(data) :]
        except OSError:  # full or broken, either of which `_write` deals with
            return memoryview(data)

    async def _write(self, *parts: memoryview) -> None:
        try:
            self._writing.acquire_nowait()
        except trio.WouldBlock:
            await self._writing.acquire()
        written = False
        try:
            with trio.CancelScope() as patience, suppress(*_BROKEN):
                for part in parts:
                    for start in range(0, len(part), _PIECE_BYTES):
                        patience.relative_deadline = self._patience
                        await self._wire.send_all(part[start : start + _PIECE_BYTES])
                written = True
        finally:
            self._writing.release()
            if not written:  # nothing can follow a part of a message
                self._cut_off.set()
                self._reading.cancel()
                await trio.aclose_forcefully(self._wire)
