"""What every HTTP door does alike: find the caller, read a bounded body, and word a refusal."""

import codecs
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, TypeAlias

import structlog
import trio

from actors import bodies
from hub.services import Hub
from store import jsontext
from store.errors import Code, HubError
from store.identity import callers
from store.identity.callers import Caller
from store.jsontext import Bulk, Json, JsonObject, Raw

Scope: TypeAlias = Any
Receive: TypeAlias = Callable[[], Awaitable[Any]]
Send: TypeAlias = Callable[[Any], Awaitable[None]]

PLAIN_CHALLENGE = 'Bearer realm="hub"'

_DISCARD_SECONDS = 3
_DISCARD_PAUSE_SECONDS = 0.2

log = structlog.get_logger()


def caller_of(hub: Hub, authorization: str) -> Caller:
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer":
        raise callers.unauthenticated()
    return callers.authenticate(hub.db, token.strip(), hub.clock())


async def read_body(hub: Hub, chunks: AsyncIterator[bytes], declared: int | None, limit: int) -> bytes:
    if declared is not None and declared > limit:
        raise too_large(limit)
    parts, size = [], 0
    with trio.move_on_after(hub.settings.body_seconds):
        async for chunk in chunks:
            size += len(chunk)
            if size > limit:
                raise too_large(limit)
            parts.append(chunk)
        return b"".join(parts)
    raise HubError(Code.INVALID_PAYLOAD, "The request's body stopped arriving. Send it again.")


async def parse_body(hub: Hub, body: bytes, bulk: Sequence[str] = ()) -> Json:
    """`bulk` is the path to the one member that may be `Bulk`."""
    return await _parse(hub, json_text(body), bulk)


def json_text(body: bytes) -> bytes:
    """From its first token on. The body may be a file as an editor saved it."""
    return body.removeprefix(codecs.BOM_UTF8).lstrip(b" \t\r\n")


async def parse_bulk(hub: Hub, given: Bulk, bulk: Sequence[str] = ()) -> JsonObject:
    """For where the object itself is needed, however large."""
    return await _parse(hub, given, bulk) if isinstance(given, Raw) else given


async def _parse(hub: Hub, text: bytes | Raw, bulk: Sequence[str]) -> Json:
    depth = hub.settings.max_json_depth
    if bulk:
        return await bodies.work_on(len(text), jsontext.decode_around, text, bulk, depth)
    return await bodies.work_on(len(text), jsontext.decode, text, depth)


async def discard(chunks: AsyncIterator[bytes]) -> None:
    """Let a refused sender finish. Closing on unread bytes resets the connection, and the refusal is lost."""
    with trio.move_on_after(_DISCARD_SECONDS), trio.move_on_after(_DISCARD_PAUSE_SECONDS) as pause:
        async for _ in chunks:
            pause.relative_deadline = _DISCARD_PAUSE_SECONDS


def too_large(limit: int) -> HubError:
    return HubError(Code.BODY_TOO_LARGE, f"The body is larger than {limit:,} bytes.", limitBytes=limit)


def as_refusal(error: Exception) -> HubError:
    """A fault of ours is logged whole, and told to the caller without its text."""
    if isinstance(error, HubError):
        return error
    log.error("request failed", exc_info=error)
    return HubError(Code.INTERNAL_ERROR, "The hub failed. Its log has the cause; tell its operator.")


def refusal_headers(error: HubError, challenge: str = PLAIN_CHALLENGE) -> dict[str, str]:
    if error.code is Code.UNAUTHENTICATED:
        return {"www-authenticate": challenge}
    if error.code.status == 429:
        return {"retry-after": str(math.ceil(error.details.get("retryAfterMs", 1000) / 1000))}
    return {}
