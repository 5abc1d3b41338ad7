"""Timing one request or one command at a time, for what is too large or too varied for wrk."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import attrs

from bench.servers.hub import CHECKOUT, Hub
from bench.stage import BenchError, output_of


@attrs.frozen
class Line:
    """One kept-alive connection, on a client that adds little of its own."""

    _connection: HTTPConnection

    def time(self, path: str, headers: Mapping[str, str], body: bytes | None = None) -> tuple[float, bytes]:
        """The milliseconds until the whole of a successful reply had come, and that reply."""
        began = time.perf_counter()
        self._connection.request("GET" if body is None else "POST", path, body, headers)
        reply = self._connection.getresponse()
        content = reply.read()
        taken = _milliseconds_since(began)
        if not (200 <= reply.status < 300 or reply.status == 303):
            raise BenchError(f"{path} answered {reply.status}: {content[:300]!r}")
        return taken, content


@contextmanager
def line_to(hub: Hub) -> Iterator[Line]:
    with closing(HTTPConnection(urlsplit(hub.server.url).netloc, timeout=60)) as connection:
        yield Line(connection)


def time_python(hub: Hub, *arguments: str, typed: str = "", token: str = "") -> tuple[float, str]:
    """The milliseconds of a whole process, by default the administrator's, and what it printed."""
    env = {"HUB_URL": hub.server.url, "HUB_TOKEN": token or hub.admin_token, "HUB_DATA": str(hub.data)}
    env |= {"PYTHONPATH": str(CHECKOUT), "HOME": str(hub.data.parent)}
    began = time.perf_counter()
    printed = output_of([sys.executable, *arguments], env, typed=typed)
    return _milliseconds_since(began), printed


def _milliseconds_since(began: float) -> float:
    return (time.perf_counter() - began) * 1000
