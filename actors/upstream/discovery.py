"""Read a provider's whole list of tools."""

from collections.abc import Awaitable, Callable

import trio

from actors.executor import Executor, Target
from actors.upstream import messages
from actors.upstream.masking import mask
from actors.upstream.session import result_of
from store import jsontext
from store.errors import Code
from store.jsontext import JsonObject
from store.profiles import Profile

MAX_PAGES = 1000
MAX_LIST_BYTES = 32 * 2**20
SHORTEST_PATIENCE, LONGEST_PATIENCE = 5.0, 120.0


def patience(profile: Profile) -> float:
    """Seconds for a server to start, or to list its tools. A first start may have to download it."""
    return min(max(profile.timeout, SHORTEST_PATIENCE), LONGEST_PATIENCE)


async def discover(executor: Executor, target: Target) -> list[JsonObject]:
    """Every tool's definition as the server gave it, or a HubError that names the cause."""

    async def ask(method: str, params: JsonObject) -> JsonObject:
        exchange = await executor.open(target)
        try:
            await exchange.send(method, params)
            return result_of(target, mask(await exchange.receive(), [target.secret]))
        finally:
            exchange.close()

    (await executor.open(target)).close()  # starting has its own deadline, and its own account of a failure
    with trio.move_on_after(seconds := patience(target.profile)):
        return await list_tools(target, ask)
    raise messages.failure(target, Code.UPSTREAM_TIMEOUT, f"did not list its tools within {seconds:g} s")


async def list_tools(
    target: Target, ask: Callable[[str, JsonObject], Awaitable[JsonObject]]
) -> list[JsonObject]:
    tools: list[JsonObject] = []
    params: JsonObject = {}
    size = 0
    for _ in range(MAX_PAGES):
        page = await ask("tools/list", params)
        listed = page.get("tools")
        if not isinstance(listed, list) or not all(map(_is_named, listed)):
            raise messages.garbled(target, "did not answer tools/list with a list of named tools").error
        if (size := size + len(jsontext.encode(listed))) > MAX_LIST_BYTES:
            raise messages.too_large(target, MAX_LIST_BYTES).error
        tools += listed
        if page.get("nextCursor") in (None, ""):
            return tools
        params = {"cursor": page["nextCursor"]}
    raise messages.garbled(target, f"lists its tools in more than {MAX_PAGES} pages").error


def _is_named(tool: object) -> bool:
    return isinstance(tool, dict) and isinstance(tool.get("name"), str)
