"""Read a provider's whole lists: of tools, and of prompts and resources."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from operator import itemgetter
from typing import TypeAlias

import trio

from actors.executor import Executor, Target
from actors.upstream import messages
from actors.upstream.masking import mask
from actors.upstream.session import result_of
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import JsonObject
from store.profiles import Profile
from store.providers.offers import SHELVES

Ask: TypeAlias = Callable[[str, JsonObject], Awaitable[JsonObject]]

MAX_PAGES = 1000
MAX_LIST_BYTES = 32 * 2**20
SHORTEST_PATIENCE, LONGEST_PATIENCE = 5.0, 120.0


def patience(profile: Profile) -> float:
    """Seconds for a server to start, or to list its tools. A first start may have to download it."""
    return min(max(profile.timeout or LONGEST_PATIENCE, SHORTEST_PATIENCE), LONGEST_PATIENCE)


async def discover(executor: Executor, target: Target) -> list[JsonObject]:
    """Every tool's definition as the server gave it, or a HubError that names the cause."""
    (await executor.open(target)).close()  # starting has its own deadline, and its own account of a failure
    with trio.move_on_after(seconds := patience(target.profile)):
        return await list_tools(target, partial(_ask, executor, target))
    raise messages.failure(target, Code.UPSTREAM_TIMEOUT, f"did not list its tools within {seconds:g} s")


async def discover_offers(executor: Executor, target: Target) -> dict[str, list[JsonObject]]:
    """Its prompts, resources and templates. A list that it cannot give is left out, and the tools still serve."""
    found, ask = {}, partial(_ask, executor, target)
    for shelf in SHELVES:
        with suppress(HubError), trio.move_on_after(patience(target.profile)):
            if listed := await _list(target, ask, shelf.list_method, shelf.member, shelf.identifier):
                found[shelf.member] = sorted(listed, key=itemgetter(shelf.identifier))
    return found


async def list_tools(target: Target, ask: Ask) -> list[JsonObject]:
    return await _list(target, ask, "tools/list", "tools", "name")


async def _ask(executor: Executor, target: Target, method: str, params: JsonObject) -> JsonObject:
    exchange = await executor.open(target)
    try:
        await exchange.send(method, params)
        return result_of(target, mask(await exchange.receive(), [target.secret]))
    finally:
        exchange.close()


async def _list(target: Target, ask: Ask, method: str, member: str, identifier: str) -> list[JsonObject]:
    entries: list[JsonObject] = []
    params: JsonObject = {}
    size = 0
    for _ in range(MAX_PAGES):
        page = await ask(method, params)
        listed = page.get(member)
        if not isinstance(listed, list) or not all(
            isinstance(jsontext.member(each, identifier), str) for each in listed
        ):
            raise messages.garbled(target, f"did not answer {method} with a list of named {member}").error
        if (size := size + len(jsontext.encode(listed))) > MAX_LIST_BYTES:
            raise messages.too_large(target, MAX_LIST_BYTES).error
        entries += listed
        if page.get("nextCursor") in (None, ""):
            return entries
        params = {"cursor": page["nextCursor"]}
    raise messages.garbled(target, f"lists its {member} in more than {MAX_PAGES} pages").error
