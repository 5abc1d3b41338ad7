"""A request's idempotency key, which is in its `_meta` or among a control tool's arguments."""

from typing import TypeGuard

from hub.mcp.exchange import Exchange
from store.errors import Code, HubError
from store.jsontext import Json

IN_META = "hub/idempotencyKey"


def checked(exchange: Exchange) -> str | None:
    """None if the request has no key, and needs none."""
    key = _stated(exchange)
    if key is None and not (
        exchange.context.hub.settings.require_idempotency_key and exchange.request.method == "tools/call"
    ):
        return None
    if not _is_key(key):
        raise HubError(Code.INVALID_PAYLOAD, f'_meta["{IN_META}"] must be 8 to 200 characters.')
    if exchange.key_argument not in (None, key):
        raise HubError(Code.INVALID_PAYLOAD, f'idempotencyKey differs from _meta["{IN_META}"].')
    return key


def to_echo(exchange: Exchange) -> str | None:
    """For a refusal. None is made up: a retry under it would no longer join a write whose answer was lost."""
    key = _stated(exchange)
    return key if _is_key(key) else None


def _stated(exchange: Exchange) -> Json:
    key = exchange.request.meta.get(IN_META)
    return exchange.key_argument if key is None else key


def _is_key(value: Json) -> TypeGuard[str]:
    return isinstance(value, str) and 8 <= len(value) <= 200
