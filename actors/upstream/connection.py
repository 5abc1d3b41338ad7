"""Kept-alive HTTP/1.1 connections on plain non-blocking sockets.

A general HTTP client costs several times the rest of a call, and cannot say whether a request left whole.
Here a write is tried at once, and a cancelled wait loses nothing.
"""

import socket
import ssl
from collections import deque
from urllib.parse import urlsplit

import httptools
import trio
from trio.lowlevel import notify_closing, wait_readable, wait_writable

from actors.executor import Target
from actors.upstream import messages
from store.errors import Code

CONNECT_SECONDS = 10.0
REUSE_SECONDS = 1.5  # servers close idle connections after 2 to 5 s; a request that meets the close is lost
_READ_BYTES = 64 * 1024  # more than a TLS record, so that no decrypted byte waits unseen
_READS_AT_ONCE = 16
_MAX_HEAD_BYTES = 256 * 1024
_WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class Connection:
    """One request at a time, and as much of its reply as has come."""

    def __init__(self, sock: socket.socket) -> None:
        self._socket = sock
        self._parser = httptools.HttpResponseParser(self)
        self._keep_alive = True
        self._bytes_without_body = 0
        self.unsent = memoryview(b"")
        self.status = 0
        self.headers: dict[bytes, bytes] = {}
        self.chunks: list[bytes] = []
        self.complete = True
        self.closed = False
        self.idle_since = 0.0

    @property
    def may_be_reused(self) -> bool:
        return self._keep_alive and not self.closed and not self.unsent

    @property
    def carries_events(self) -> bool:
        return self.headers.get(b"content-type", b"").lower().startswith(b"text/event-stream")

    def is_fresh(self) -> bool:
        """Whether the last reply is over and the server has not closed the connection since."""
        self._read()
        return self.complete and self.may_be_reused

    def send(self, request: bytes) -> None:
        self.status, self.headers, self.chunks, self.complete = 0, {}, [], False
        self.unsent = memoryview(request)
        self._write()

    async def advance(self) -> None:
        """Wait until more of the request has left or more of the reply has come, or for `wake`."""
        try:
            if self.unsent:
                await wait_writable(self._socket)
                self._write()
            else:
                await wait_readable(self._socket)
            for _ in range(_READS_AT_ONCE):
                # Events may be a flood of short lines, which must be taken in small doses.
                if self._read() < _READ_BYTES or self.complete or self.carries_events:
                    break
        except trio.ClosedResourceError:
            return

    def wake(self) -> None:
        if not self.closed:
            notify_closing(self._socket)

    def close(self) -> None:
        self.wake()
        self.closed = True
        self._socket.close()

    def _write(self) -> None:
        try:
            self.unsent = self.unsent[self._socket.send(self.unsent) :]
        except _WOULD_BLOCK:
            return
        except OSError:
            self._read()  # the server may have said why it hung up
            self.close()

    def _read(self) -> int:
        """Take what has come, and count it."""
        try:
            data = self._socket.recv(_READ_BYTES)
            self._bytes_without_body += len(data)
            if data and not self.complete and self._bytes_without_body <= _MAX_HEAD_BYTES:
                self._parser.feed_data(data)
                return len(data)
        except _WOULD_BLOCK:
            return 0
        except (OSError, httptools.HttpParserError, httptools.HttpParserUpgrade):
            pass
        self.close()
        return 0

    # httptools calls these.

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.lower()] = value

    def on_headers_complete(self) -> None:
        if self.complete:
            raise httptools.HttpParserError("a second reply to one request")
        if (status := self._parser.get_status_code()) >= 200:
            self.status, self._keep_alive = status, self._parser.should_keep_alive()

    def on_body(self, chunk: bytes) -> None:
        self._bytes_without_body = 0
        self.chunks.append(chunk)

    def on_message_complete(self) -> None:
        if self.status:  # an interim 1xx reply is not the answer
            self.complete, self._bytes_without_body = True, 0


class Pool:
    """The idle connections to one profile's address."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._url = urlsplit(target.profile.url or "")
        self._tls: ssl.SSLContext | None = None
        self._idle: deque[Connection] = deque()
        self._closed = False

    def take(self) -> Connection | None:
        return self._idle.pop() if self._idle else None

    def give_back(self, connection: Connection) -> None:
        if self._closed or not connection.may_be_reused:
            connection.close()
            return
        connection.idle_since = now = trio.current_time()
        self._idle.append(connection)
        if now - self._idle[0].idle_since > REUSE_SECONDS:
            self._idle.popleft().close()

    def check(self, connection: Connection | None) -> Connection | None:
        """That connection or an idle one, if it is safe to send on at this very moment."""
        while connection := connection or self.take():
            if trio.current_time() - connection.idle_since < REUSE_SECONDS and connection.is_fresh():
                return connection
            connection.close()
            connection = None
        return None

    async def connect(self) -> Connection:
        try:
            with trio.fail_after(CONNECT_SECONDS):
                connection = Connection(await self._open_socket())
        except (OSError, UnicodeError, trio.TooSlowError) as error:
            cause = _cause(error)
            raise messages.failure(self._target, Code.SOURCE_UNREACHABLE, "is unreachable", cause) from None
        connection.idle_since = trio.current_time()
        return connection

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    async def _open_socket(self) -> socket.socket:
        host, secure = self._url.hostname or "", self._url.scheme == "https"
        if secure and not self._tls:
            self._tls = await trio.to_thread.run_sync(_trust, self._target.profile.ca)
        stream = await trio.open_tcp_stream(host, self._url.port or (443 if secure else 80))
        sock = socket.socket(fileno=stream.socket.detach())
        sock.setblocking(False)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if not self._tls:
            return sock
        return await _shake_hands(
            self._tls.wrap_socket(sock, server_hostname=host, do_handshake_on_connect=False)
        )


def _cause(error: Exception) -> str:
    if isinstance(error, trio.TooSlowError):
        return f"no connection within {CONNECT_SECONDS:g} s"
    attempts = error.__cause__  # trio tries each of the host's addresses
    return str(attempts.exceptions[0] if isinstance(attempts, ExceptionGroup) else error)


def _trust(ca: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca)
    except OSError as error:
        raise OSError(f"its ca file cannot be used ({error})") from None


async def _shake_hands(sock: ssl.SSLSocket) -> ssl.SSLSocket:
    try:
        while True:
            try:
                sock.do_handshake()
                return sock
            except ssl.SSLWantReadError:
                await wait_readable(sock)
            except ssl.SSLWantWriteError:
                await wait_writable(sock)
    except BaseException:
        notify_closing(sock)
        sock.close()
        raise
