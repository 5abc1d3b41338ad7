"""prompts/list and prompts/get: what providers declare, and approved skills and commands."""

from collections import Counter
from collections.abc import Mapping

from hub import web
from hub.mcp import following, jsonrpc, pages, primitives, results
from hub.mcp.exchange import Exchange
from hub.mcp.jsonrpc import RpcError
from hub.mcp.pages import Entries
from hub.mcp.primitives import Primitive
from store import jsontext
from store.database import Reader, cached
from store.errors import not_found
from store.identity.callers import Caller
from store.providers import catalog, naming, offered, offers
from store.providers.pinned import Tool


@cached(*catalog.TABLES, keep=256)
def listed(db: Reader, caller: Caller) -> Entries:
    return Entries.of(
        {
            name: jsontext.encode(
                (source.definition[offers.PROMPTS.label] if isinstance(source, Tool) else source.as_prompt())
                | {"name": name}
            )
            for name, source in _by_name(db, caller).items()
        }
    )


async def list_prompts(exchange: Exchange) -> None:
    entries = listed(exchange.context.db, exchange.context.caller)
    await pages.reply(exchange, "prompts", *entries.after(pages.cursor_of(exchange)))


async def get_prompt(exchange: Exchange) -> None:
    context = exchange.context
    name, arguments = (
        exchange.request.text("name"),
        await web.parse_bulk(context.hub, exchange.request.arguments),
    )
    if not all(isinstance(value, str) for value in arguments.values()):
        raise RpcError(jsonrpc.INVALID_PARAMS, "A prompt's arguments are strings.")
    source = _by_name(context.db, context.caller).get(name)
    if source is None:
        raise not_found(f"prompt {name[:100]!r}")
    if isinstance(source, Tool):
        declared = source.definition["inputSchema"]["properties"]
        given = {key: value for key, value in arguments.items() if key in declared}
        await following.follow(exchange, source.name, given, results.forwarded)
    else:
        await exchange.reply(await primitives.expand(context, source, arguments))


@cached(*catalog.TABLES, keep=256)
def _by_name(db: Reader, caller: Caller) -> Mapping[str, Tool | Primitive]:
    """Prompts that would share a short name go by their full ones, so that neither passes for the other."""
    sources: list[tuple[str, Tool | Primitive]] = [
        (
            naming.public_name(
                entry.provider.declaration.alias or entry.provider.name, entry.definition["name"]
            ),
            entry,
        )
        for entry in offered.visible(db, caller, offers.PROMPTS)
    ]
    sources += [(primitive.asset.name, primitive) for primitive in primitives.visible(db, caller)]
    uses = Counter(short for short, _ in sources)
    return {short if uses[short] == 1 else source.name: source for short, source in sources}
