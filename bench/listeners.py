"""Many open notification streams, on bare sockets so that the measuring side costs little."""

import resource
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from bench.servers.hub import Hub
from bench.stage import BenchError

_PATIENCE_SECONDS = 30
OPENINGS = {
    "SSE": "GET /v1/notifications/stream?cursor={} HTTP/1.1\r\n",
    "websocket": "GET /v1/notifications/ws?cursor={} HTTP/1.1\r\nUpgrade: websocket\r\nConnection: upgrade\r\n"
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: YmVuY2gtYmVuY2gtYmVuYw==\r\n",
}


def allow_many_sockets() -> None:
    """Servers started after this inherit the limit."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65_536), most))


@contextmanager
def streams(hub: Hub, transport: str, tokens: Sequence[str]) -> Iterator[list[socket.socket]]:
    """One for each token, from the present on, once all are being served."""
    address = urlsplit(hub.server.url)
    head = hub.api("GET", "/notifications?limit=1")["replayWindow"]["maxCursor"]
    with ExitStack() as held:
        opened = []
        for token in tokens:
            stream = held.enter_context(
                socket.create_connection((address.hostname, address.port or 0), _PATIENCE_SECONDS)
            )
            opening = OPENINGS[transport].format(head)
            stream.sendall(
                f"{opening}Host: {address.netloc}\r\nAuthorization: Bearer {token}\r\n\r\n".encode()
            )
            hear(stream, b'"replayWindow"')
            opened.append(stream)
        yield opened


def hear(stream: socket.socket, wanted: bytes) -> None:
    heard = b""
    while wanted not in heard:
        if not (more := stream.recv(65_536)) or b'"error"' in more:
            raise BenchError(f"A stream ended before {wanted!r}: {(heard + more)[-300:]!r}")
        heard += more
