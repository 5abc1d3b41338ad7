"""Requests to one hub, over http.client: it imports several times faster than any other HTTP library."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse
from ssl import SSLError
from typing import Self, TypeAlias
from urllib.parse import quote, urlencode

from hub.client import address, envelopes
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import Json, JsonObject

Progress: TypeAlias = Callable[[int, int | None], None]  # bytes so far, and of how many

_RETRY_PAUSES = (0, 0.25, 1)  # the first retry is for a kept connection that the hub has closed
_CHUNK_BYTES = 256 * 1024
_CACHED_LISTS = 64
# How a proxy tells that its own connection to the hub broke.
_BREAKS = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE)


def new_key() -> str:
    return f"key-{os.urandom(16).hex()}"


class Client:
    """One token's connection to a hub, for one thread. It follows no redirect."""

    def __init__(
        self, url: str, token: str | None = None, *, scope: str | None = None, timeout: float = 600
    ) -> None:
        if token and not (token.isascii() and token.isprintable()):
            raise HubError(Code.UNAUTHENTICATED, "The token holds characters that no token has.")
        self._address = address.parse(url)
        self.url = self._address.geturl()
        self.token = token
        self.scope = scope
        self._timeout = timeout
        self._connection = address.connection_to(self._address)
        self._lists: dict[str, tuple[str, bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def get(self, path: str, /, *ids: str, **query: Json) -> Json:
        target = self._target(path, ids, self._fields(query))
        etag, known = self._lists.pop(target, ("", b""))
        response, body = self._exchange("GET", target, None, {"if-none-match": etag} if etag else {}, query)
        if response.status == HTTPStatus.NOT_MODIFIED:
            body = known
        data = self._data(response, body)
        if etag := response.getheader("etag", ""):
            self._lists[target] = etag, body
            if len(self._lists) > _CACHED_LISTS:
                del self._lists[next(iter(self._lists))]
        return data

    def post(self, path: str, /, *ids: str, **body: Json) -> Json:
        fields = {"idempotencyKey": new_key()} | self._fields(body)
        target, headers = self._target(path, ids, {}), {"content-type": "application/json"}
        return self._data(*self._exchange("POST", target, jsontext.encode(fields), headers, fields))

    def upload(
        self,
        path: str,
        /,
        *ids: str,
        content: bytes,
        progress: Progress | None = None,
        **query: Json,
    ) -> Json:
        """POST bytes as they are, with the fields in the query."""
        fields = {"idempotencyKey": new_key()} | self._fields(query)
        target = self._target(path, ids, fields)
        return self._data(*self._exchange("POST", target, content, {}, fields, progress))

    def download(self, path: str, /, *ids: str, progress: Progress | None = None, **query: Json) -> bytes:
        """Stored bytes, once they have matched the digest that came with them."""
        chunks, digest, received = [], hashlib.sha256(), 0
        with self.stream(path, *ids, **query) as response:
            size = response.length
            for chunk in iter(partial(response.read, _CHUNK_BYTES), b""):
                chunks.append(chunk)
                digest.update(chunk)
                received += len(chunk)
                if progress:
                    progress(received, size)
        if digest.hexdigest() != response.getheader("x-content-sha256"):
            raise HubError(Code.SOURCE_HASH_MISMATCH, "The download does not match its SHA-256. Try again.")
        return b"".join(chunks)

    @contextmanager
    def stream(self, path: str, /, *ids: str, **query: Json) -> Iterator[HTTPResponse]:
        """A successful GET, on a connection of its own, to be read as it arrives."""
        with closing(address.connection_to(self._address)) as connection:
            try:
                self._connect(connection, query)
                response = self._send(
                    connection, "GET", self._target(path, ids, self._fields(query)), None, {}
                )
                with response:
                    if response.status != HTTPStatus.OK:
                        raise envelopes.refusal(self.url, response.status, response.read())
                    yield response
            except BrokenPipeError:
                raise  # reading never raises this: it is about where the caller writes
            except (ConnectionError, TimeoutError, SSLError, HTTPException) as error:
                raise self._unreachable(error) from None

    def _fields(self, given: JsonObject) -> JsonObject:
        return {name: value for name, value in ({"scope": self.scope} | given).items() if value is not None}

    def _target(self, path: str, ids: tuple[str, ...], query: JsonObject) -> str:
        filled = self._address.path + path.format(*(quote(segment, safe="") for segment in ids))
        texts = {
            name: str(value).lower() if isinstance(value, bool) else value for name, value in query.items()
        }
        return f"{filled}?{urlencode(texts)}" if query else filled

    def _exchange(
        self,
        method: str,
        target: str,
        content: bytes | None,
        headers: Mapping[str, str],
        fields: JsonObject,
        progress: Progress | None = None,
    ) -> tuple[HTTPResponse, bytes]:
        """Send a request again if the connection breaks under it. That is safe, since a write keeps its key."""
        pauses, key = iter(_RETRY_PAUSES), fields.get("idempotencyKey")
        in_doubt = False  # whether a write may have reached the hub without its answer coming back
        while True:
            lost = False  # whether that could be so for this attempt
            try:
                self._connect(self._connection, fields)
                lost = True
                response = self._send(self._connection, method, target, content, headers, progress)
                body = response.read()
            except (OSError, HTTPException) as error:
                self.close()
                failure = self._unreachable(error)
                again = (lost or in_doubt) and not isinstance(error, TimeoutError)
            except BaseException:
                self.close()
                raise
            else:
                if response.status < HTTPStatus.BAD_REQUEST:
                    return response, body
                failure = envelopes.refusal(self.url, response.status, body)
                lost = response.status >= HTTPStatus.INTERNAL_SERVER_ERROR and not envelopes.error_in(body)
                again = lost and response.status in _BREAKS
            in_doubt |= lost and key is not None
            if not again or (pause := next(pauses, None)) is None:
                raise _naming_key(failure, str(key)) if in_doubt else failure
            time.sleep(pause)

    def _connect(self, connection: HTTPConnection, fields: JsonObject) -> None:
        try:
            if connection.sock is None:
                connection.connect()
        except OSError as error:  # also a failed name lookup or certificate check
            raise ConnectionError(address.cause_of(error)) from None
        connection.sock.settimeout(self._timeout + max(fields.get("waitMs") or 0, 0) / 1000)

    def _send(
        self,
        connection: HTTPConnection,
        method: str,
        target: str,
        content: bytes | None,
        headers: Mapping[str, str],
        progress: Progress | None = None,
    ) -> HTTPResponse:
        bearer = {"authorization": f"Bearer {self.token}"} if self.token else {}
        length = {} if content is None else {"content-length": str(len(content))}
        body = _in_chunks(content, progress) if content and progress else content
        connection.request(method, target, body, {**headers, **bearer, **length})
        return connection.getresponse()

    def _data(self, response: HTTPResponse, body: bytes) -> Json:
        if response.status in (HTTPStatus.OK, HTTPStatus.NOT_MODIFIED) and "data" in (
            reply := envelopes.opened(body)
        ):
            return reply["data"]
        raise envelopes.refusal(self.url, response.status, body)

    def _unreachable(self, error: Exception) -> HubError:
        message = f"No answer from the hub at {self.url} ({getattr(error, 'strerror', None) or error})."
        return HubError(Code.HUB_UNREACHABLE, f"{message} Check the address, and that `hub serve` runs.")


class Subject:
    """The methods for one part of the API."""

    def __init__(self, client: Client) -> None:
        self.client = client


def _naming_key(failure: HubError, key: str) -> HubError:
    """A failure that invites another try says with which key, unless the hub has named the write's own task."""
    if not failure.code.retryable or "taskId" in failure.details:
        return failure
    advice = f"The request may have arrived. It is safe to repeat with the idempotency key {key}."
    return HubError(failure.code, f"{failure.message} {advice}", **failure.details | {"idempotencyKey": key})


def _in_chunks(content: bytes, progress: Progress) -> Iterator[bytes]:
    for start in range(0, len(content), _CHUNK_BYTES):
        yield content[start : start + _CHUNK_BYTES]
        progress(min(start + _CHUNK_BYTES, len(content)), len(content))
