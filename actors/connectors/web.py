"""HTTP GET under one base address."""

import re
from contextlib import closing
from urllib.parse import quote, unquote, urljoin, urlsplit

from attrs import evolve, frozen

from actors import bodies
from actors.connectors.connector import too_large, tool
from actors.executor import Target
from actors.upstream import headers, messages
from actors.upstream.connection import Pool
from actors.upstream.masking import MASK, SHORTEST_SECRET
from actors.upstream.session import CLIENT
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import JsonObject
from store.materials import media, readings
from store.outcomes import Answered

MAX_REDIRECTS = 5
_MAX_ESCAPE_DEPTH = 4
_REDIRECTS = (301, 302, 303, 307, 308)
_URL_PUNCTUATION = "%/:?#[]@!$&'()*+,;="
_MEDIA_TYPE = re.compile(rb"[!-~]{1,100}/[ -~]{0,100}[!-~]")


@frozen
class _Reply:
    status: int
    headers: dict[bytes, bytes]
    body: bytes


def confine(base: str, reference: str, start: str = "") -> str:
    """What follows `base` in the address that `reference` means at `base + start`. Any other is refused."""
    try:
        address = urljoin(base + start, quote(reference, _URL_PUNCTUATION)).partition("#")[0]
    except ValueError:
        address = ""
    rest = address.removeprefix(base)
    if rest == address or _climbs(rest.partition("?")[0]):
        raise HubError(
            Code.SOURCE_FORBIDDEN, f"That leads outside {base}. Give a path under it, with no leading /."
        )
    return rest


def _climbs(path: str) -> bool:
    """Servers differ: some unescape more than once, take a backslash for a slash, or ignore what follows `..`."""
    for _ in range(_MAX_ESCAPE_DEPTH):
        if (plain := unquote(path)) == path:
            return re.search(r"(^|[/\\])\.\.", path) is not None
        path = plain
    return True


class WebConnector:
    def __init__(self, target: Target, limit: int) -> None:
        self._base = (target.profile.url or "").removesuffix("/") + "/"
        self._pool = Pool(evolve(target, secret=None))
        self._limit = limit
        path = "The rest of the address, with its query if it has one, such as guide/start.html?lang=en."
        self.tools = (
            tool("get", f"Fetch a document under {self._base} with HTTP GET.", ["path"], path=path),
        )

    async def check(self, target: Target) -> None:
        headers.credential(target, headers.is_private(target.profile))
        (await self._pool.connect()).close()

    async def call(self, target: Target, tool: str, arguments: JsonObject) -> Answered:
        path = confine(self._base, arguments["path"])
        for _ in range(MAX_REDIRECTS + 1):
            reply = await self._get(target, path)
            if reply.status not in _REDIRECTS:
                return await bodies.work_on(len(reply.body), _document, target, path, reply)
            path = self._redirected(
                target, path, reply.headers.get(b"location", b"").decode(errors="replace")
            )
        raise messages.failure(target, Code.RUNTIME_FAILED, f"redirected more than {MAX_REDIRECTS} times")

    def _redirected(self, target: Target, path: str, location: str) -> str:
        try:
            path = confine(self._base, location, path)
        except HubError:
            raise messages.failure(
                target, Code.SOURCE_FORBIDDEN, f"redirected outside {self._base}"
            ) from None
        if target.secret is not None:
            raise messages.failure(
                target, Code.RUNTIME_FAILED, "redirected, and no credential follows; ask for", path
            )
        return path

    async def _get(self, target: Target, path: str) -> _Reply:
        base = urlsplit(self._base)
        head = (
            f"GET {base.path}{path} HTTP/1.1\r\nHost: {base.netloc}\r\nAccept: */*\r\nAccept-Encoding: identity\r\n"
            f"User-Agent: {CLIENT['name']}/{CLIENT['version']}\r\nConnection: close\r\n"
        ).encode() + headers.credential(target, headers.is_private(target.profile))
        body = bytearray()
        with closing(await self._pool.connect()) as connection:
            connection.send(head + b"\r\n")
            while not (connection.complete or connection.closed):
                await connection.advance()
                body += b"".join(connection.chunks)
                connection.chunks.clear()
                if len(body) > self._limit:
                    raise too_large(self._limit)
        ends_at_close = connection.headers.keys().isdisjoint((b"content-length", b"transfer-encoding"))
        if not (connection.complete or (connection.status and ends_at_close)):
            raise messages.failure(target, Code.SOURCE_UNREACHABLE, "hung up before the end of its answer")
        return _Reply(connection.status, connection.headers, bytes(body))


def _document(target: Target, path: str, reply: _Reply) -> Answered:
    if reply.status in (404, 410):
        raise messages.failure(target, Code.TARGET_NOT_FOUND, "has no document at that path")
    if reply.status >= 300:
        raise messages.judge_status(target, reply.status, reply.body).error
    if reply.headers.get(b"content-encoding", b"identity").lower() != b"identity":
        raise messages.failure(target, Code.RUNTIME_FAILED, "compressed its answer, though asked not to")
    stated = _MEDIA_TYPE.fullmatch(reply.headers.get(b"content-type", b"").strip())
    body = reply.body
    if target.secret and len(target.secret) >= SHORTEST_SECRET:  # the worker's masking cannot see into Base64
        body = body.replace(target.secret.encode(), MASK.encode())
    result = readings.result_of(path, stated[0].decode() if stated else media.UNKNOWN, body)
    return Answered(jsontext.encode(result), sanitized=body != reply.body)
