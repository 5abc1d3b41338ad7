"""Three ways to receive the same feed. Each hands on its messages until it ends, or raises HubError.

Unlike most of this package this imports trio, so import it only where it is used.
"""

import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeAlias, TypeVar
from urllib.parse import SplitResult, urlencode, urlsplit

import httpx2
import trio
import trio_websocket

from hub.client import Client, envelopes
from hub.client.events import Events
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import JsonObject

T = TypeVar("T")
Handler: TypeAlias = Callable[[str, JsonObject], None]  # a message's event and data

SILENCE_SECONDS = 60  # three missed keep-alives
POLL_SECONDS = 2  # a hub at full load takes over ten times as long to fill its window
_POLLS_BETWEEN_STREAM_ATTEMPTS = 30
_CONNECT_SECONDS = 10
_NORMAL_CLOSURE = 1000
_PAGE_SIZE = 200


async def in_thread(client: Client, request: Callable[[], T]) -> T:
    def run() -> T:
        with client:  # closed here, since a cancelled caller does not wait for this thread
            return request()

    return await trio.to_thread.run_sync(run, abandon_on_cancel=True)


async def websocket(client: Client, cursor: int, handle: Handler) -> None:
    try:
        async with open_websocket(_url(client, "ws", cursor), client.token) as connection:
            while True:
                with trio.fail_after(SILENCE_SECONDS):
                    message = jsontext.decode(await connection.get_message())
                handle(message["event"], message["data"])
    except* (trio_websocket.ConnectionClosed, trio.TooSlowError) as ended:
        reason = getattr(ended.exceptions[0], "reason", None)
        if reason is None or reason.code != _NORMAL_CLOSURE:
            raise _broken(ended.exceptions[0]) from None


@asynccontextmanager
async def open_websocket(url: str, token: str | None) -> AsyncIterator[trio_websocket.WebSocketConnection]:
    """On a stream of our own, since trio-websocket leaves its socket open when the server refuses or closes."""
    address = urlsplit(url)
    bearer = (b"authorization", f"Bearer {token}".encode())
    stream = await _open_stream(address)
    try:
        async with trio.open_nursery() as nursery:
            with trio.fail_after(_CONNECT_SECONDS):
                connection = await trio_websocket.wrap_client_stream(
                    nursery, stream, address.netloc, f"{address.path}?{address.query}", extra_headers=[bearer]
                )
            yield connection
            nursery.cancel_scope.cancel()
    except* trio_websocket.HandshakeError as rejected:
        error = rejected.exceptions[0]
        raise envelopes.error_in(getattr(error, "body", None) or b"") or _broken(error) from None
    finally:
        await trio.aclose_forcefully(stream)


async def _open_stream(address: SplitResult) -> trio.SocketStream | trio.SSLStream[trio.SocketStream]:
    try:
        with trio.fail_after(_CONNECT_SECONDS):
            if address.scheme == "http":
                return await trio.open_tcp_stream(address.hostname or "", address.port or 80)
            return await trio.open_ssl_over_tcp_stream(
                address.hostname or "", address.port or 443, https_compatible=True
            )
    except (OSError, trio.TooSlowError) as error:
        raise _broken(error) from None


async def server_sent_events(client: Client, cursor: int, handle: Handler) -> None:
    timeout = httpx2.Timeout(SILENCE_SECONDS, connect=_CONNECT_SECONDS)
    bearer = {"authorization": f"Bearer {client.token}"}
    try:
        async with (
            httpx2.AsyncClient(timeout=timeout, trust_env=False, verify=ssl.create_default_context()) as http,
            http.sse(_url(client, "stream", cursor), headers=bearer) as source,
        ):
            if not source.response.is_success:
                raise envelopes.refusal(
                    client.url, source.response.status_code, await source.response.aread()
                )
            async for message in source:
                handle(message.event, jsontext.decode(message.data))
    except httpx2.HTTPError as error:
        raise _broken(error) from None


async def polling(client: Client, cursor: int, handle: Handler) -> None:
    """It ends by itself after a while, so that the streams get another chance."""
    for _ in range(_POLLS_BETWEEN_STREAM_ATTEMPTS):
        page = await in_thread(client, partial(Events(client).notifications, cursor, _PAGE_SIZE))
        for item in page.pop("items"):
            handle("notification", item)
        handle("cursor", page)
        cursor = page["cursor"]
        if not page["hasMore"]:
            await trio.sleep(POLL_SECONDS)


def _url(client: Client, carrier: str, cursor: int) -> str:
    query = {"cursor": cursor} | ({"scope": client.scope} if client.scope else {})
    return f"{client.url}/v1/notifications/{carrier}?{urlencode(query)}"


def _broken(error: Exception) -> HubError:
    return HubError(Code.HUB_UNREACHABLE, f"The stream broke ({type(error).__name__}).")
