"""Three ways to receive the same feed. Each hands on its messages until it ends, or raises HubError.

Unlike most of this package this imports trio, so import it only where it is used.
"""

import ssl
from collections.abc import Callable
from functools import partial
from typing import TypeAlias, TypeVar
from urllib.parse import urlencode

import httpx2
import trio
import trio_websocket

from hub.client import Client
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
_CLOSE_SECONDS = 1
_NORMAL_CLOSURE = 1000
_PAGE_SIZE = 200


async def in_thread(request: Callable[[], T]) -> T:
    return await trio.to_thread.run_sync(request, abandon_on_cancel=True)


async def websocket(client: Client, cursor: int, handle: Handler) -> None:
    url = "ws" + _url(client, "ws", cursor).removeprefix("http")
    try:
        async with trio_websocket.open_websocket_url(
            url,
            extra_headers=[(b"authorization", f"Bearer {client.token}".encode())],
            connect_timeout=_CONNECT_SECONDS,
            disconnect_timeout=_CLOSE_SECONDS,
        ) as connection:
            while True:
                with trio.fail_after(SILENCE_SECONDS):
                    message = jsontext.decode(await connection.get_message())
                handle(message["event"], message["data"])
    except trio_websocket.ConnectionRejected as rejected:
        raise _refusal(rejected.body or b"") from None
    except trio_websocket.ConnectionClosed as closed:
        if closed.reason is None or closed.reason.code != _NORMAL_CLOSURE:
            raise _broken(closed) from None
    except (trio_websocket.HandshakeError, trio.TooSlowError) as error:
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
                raise _refusal(await source.response.aread())
            async for message in source:
                handle(message.event, jsontext.decode(message.data))
    except httpx2.HTTPError as error:
        raise _broken(error) from None


async def polling(client: Client, cursor: int, handle: Handler) -> None:
    """It ends by itself after a while, so that the streams get another chance."""
    for _ in range(_POLLS_BETWEEN_STREAM_ATTEMPTS):
        page = await in_thread(partial(Events(client).notifications, cursor, _PAGE_SIZE))
        for item in page.pop("items"):
            handle("notification", item)
        handle("cursor", page)
        cursor = page["cursor"]
        if not page["hasMore"]:
            await trio.sleep(POLL_SECONDS)


def _url(client: Client, carrier: str, cursor: int) -> str:
    query = {"cursor": cursor} | ({"scope": client.scope} if client.scope else {})
    return f"{client.url}/v1/notifications/{carrier}?{urlencode(query)}"


def _refusal(body: bytes) -> HubError:
    try:
        return HubError.from_json(jsontext.decode(body)["error"])
    except (HubError, LookupError, TypeError) as error:  # a proxy's answer, not the hub's
        return _broken(error)


def _broken(error: Exception) -> HubError:
    return HubError(Code.SOURCE_UNREACHABLE, f"The stream broke ({type(error).__name__}).")
