"""subscriptions/listen: tell a client when a list that it can see has changed."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

import trio

from actors.writer import Committed
from hub.mcp import jsonrpc, prompts, resources, tools
from hub.mcp.definitions import Dialect
from hub.mcp.exchange import Door, Exchange
from hub.mcp.jsonrpc import RpcError
from hub.mcp.pages import Entries
from store.database import Reader
from store.errors import Code, HubError
from store.identity.callers import AUTHORITY_TABLES, Caller
from store.jsontext import JsonObject
from store.providers import catalog

MAX_LISTENERS = 32  # of one person, who may well have a dozen harnesses open

_TABLES = frozenset({*catalog.TABLES, *AUTHORITY_TABLES})
_ANY_CHANGE = "catalog"
_RECHECK_SECONDS = 60  # a token expires without a commit
_LISTS: Mapping[str, Callable[[Reader, Caller], Entries]] = {
    "tools": lambda db, caller: tools.listed(db, caller, Dialect(modern=True)),
    "prompts": prompts.listed,
    "resources": resources.declared,
}


def hear(door: Door, commit: Committed) -> None:
    if not _TABLES.isdisjoint(commit.tables):
        door.changes.wake(_ANY_CHANGE)


async def listen(exchange: Exchange) -> None:
    wanted, listeners = exchange.request.members("notifications"), exchange.door.listeners
    person = exchange.context.caller.id
    if not exchange.outlet.can_stream:
        raise RpcError(jsonrpc.INVALID_REQUEST, "To listen, accept text/event-stream.", 406)
    if listeners[person] >= MAX_LISTENERS:
        message = f"You already have {MAX_LISTENERS} subscriptions open. Close one."
        raise HubError(Code.NOTIFICATION_STREAM_LIMIT, message)
    names = [name for name in _LISTS if wanted.get(f"{name}ListChanged") is True]
    tag = {"_meta": {"io.modelcontextprotocol/subscriptionId": exchange.request.id}}
    listeners[person] += 1
    try:
        await exchange.outlet.while_connected(partial(_until_stopped, exchange, names, tag))
    finally:
        listeners[person] -= 1
    await exchange.reply(tag)


async def _until_stopped(exchange: Exchange, names: list[str], tag: JsonObject) -> None:
    async def report() -> None:
        with suppress(HubError):  # the token has ended, and the subscription with it
            await _report_changes(exchange, names, tag)
        nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(report)
        await exchange.context.hub.stopping.wait()
        nursery.cancel_scope.cancel()


async def _report_changes(exchange: Exchange, names: list[str], tag: JsonObject) -> None:
    context = exchange.context

    def look() -> dict[str, Entries]:
        caller = context.current_caller()
        return {name: _LISTS[name](context.db, caller) for name in names}

    seen, agreed = look(), {f"{name}ListChanged": True for name in names}
    await exchange.notify("notifications/subscriptions/acknowledged", tag | {"notifications": agreed})
    while True:
        before, seen = seen, look()
        if changed := [name for name in names if seen[name] != before[name]]:
            for name in changed:
                await exchange.notify(f"notifications/{name}/list_changed", tag)
        else:
            with trio.move_on_after(_RECHECK_SECONDS):
                await exchange.door.changes.until_woken(_ANY_CHANGE)
