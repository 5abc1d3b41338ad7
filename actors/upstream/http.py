"""MCP over streamable HTTP: a session that the server named, or a pool for a server that keeps none."""

from collections.abc import Callable
from contextlib import closing, suppress

import trio

from actors.executor import Target
from actors.upstream import headers, messages
from actors.upstream.connection import Pool
from actors.upstream.discovery import list_tools
from actors.upstream.http_request import HttpRequest
from actors.upstream.session import LISTEN, MODERN, Session
from store.errors import HubError

_NOTICE_SECONDS = 10.0
_COURTESY_SECONDS = 1.0  # for what helps but is not needed: opening the server's stream, ending the session
_NOTICE_SENDERS = 4
_MAX_WAITING_NOTICES = 256
_LONGEST_PAUSE = 60.0


class HttpSession(Session):
    def __init__(self, target: Target, max_result_bytes: int, on_tools_changed: Callable[[Target], None]):
        super().__init__(target, max_result_bytes, on_tools_changed)
        self.pool = Pool(target)
        self.private = headers.is_private(target.profile)
        self.mirrors: dict[str, headers.Mirrors] = {}
        self._opening = headers.opening(target.profile)
        self._session_line = self._agreed_head = b""
        self._tell, self._notices = trio.open_memory_channel[tuple[Target, bytes]](_MAX_WAITING_NOTICES)
        self._should_listen, self._listening = trio.Event(), trio.Event()

    @property
    def stateless(self) -> bool:
        return not self._session_line

    def head(self) -> bytes:
        if self._agreed_head:
            return self._agreed_head
        version = headers.line("MCP-Protocol-Version", self.version) if self.version else b""
        return self._opening + version + self._session_line

    def adopt(self, session_id: bytes | None) -> None:
        if session_id:
            self._session_line = b"Mcp-Session-Id: %b\r\n" % session_id

    async def run(self) -> None:
        try:
            async with trio.open_nursery() as nursery:
                for _ in range(_NOTICE_SENDERS):
                    nursery.start_soon(self._send_notices)
                await self._should_listen.wait()
                await self._listen()
        finally:
            if not self.stateless:
                with trio.move_on_after(_COURTESY_SECONDS, shield=True):
                    await self._deliver(self.target, b"DELETE")
            self.pool.close()

    async def reserve(self, target: Target) -> HttpRequest:
        request = HttpRequest(self, target)
        request.connection = request.connection or await self.pool.connect()
        self.target = target  # the session's own requests need a credential that has not expired
        return request

    def tell(self, target: Target, message: bytes) -> None:
        with suppress(trio.WouldBlock):
            self._tell.send_nowait((target, message))

    async def begin(self, announces_changes: bool) -> None:
        self._agreed_head = self.head()
        if self.version == MODERN:
            with suppress(HubError):  # a server need not have tools
                for tool in await list_tools(self.target, self.ask):
                    if mirrors := headers.find_mirrors(tool.get("inputSchema")):
                        self.mirrors[tool["name"]] = mirrors
        else:
            await self._deliver(self.target, b"POST", messages.INITIALIZED)
        if announces_changes if self.version == MODERN else not self.stateless:
            self._should_listen.set()
            # A server drops what it would say on this stream until it is open, and a call would then hang.
            with trio.move_on_after(_COURTESY_SECONDS):
                await self._listening.wait()

    async def _send_notices(self) -> None:
        async for target, message in self._notices:
            with trio.move_on_after(_NOTICE_SECONDS):
                await self._deliver(target, b"POST", message)

    async def _deliver(self, target: Target, verb: bytes, body: bytes = b"") -> None:
        """Send something that has no answer. If the server is gone, the next request finds out."""
        with closing(HttpRequest(self, target)) as request:
            request.start(verb, body=body)
            await request.next()

    async def _listen(self) -> None:
        """Keep open the stream on which the server speaks first, unless it offers none."""
        pause = 1.0
        while True:
            opened = trio.current_time()
            with closing(HttpRequest(self, self.target)) as request:
                status = await self._hear(request)
            self._listening.set()
            if 300 <= status < 500:
                return
            pause = 1.0 if trio.current_time() - opened > _LONGEST_PAUSE else min(2 * pause, _LONGEST_PAUSE)
            await trio.sleep(pause)

    async def _hear(self, request: HttpRequest) -> int:
        if self.version == MODERN:
            request.send(*LISTEN)
        else:
            request.start(b"GET")
        status = 0
        while not request.ended:
            await request.advance()
            if not status and request.connection and (status := request.connection.status):
                if status == 200 and not request.ended and self._listening.is_set():
                    self.on_tools_changed(self.target)  # a change may have gone unheard
                self._listening.set()
        return status
