"""The resources methods: what providers declare, skills' files, and the hub's own materials."""

from collections import Counter
from collections.abc import Mapping

from hub.mcp import following, jsonrpc, pages, primitives, results, stored
from hub.mcp.exchange import Exchange
from hub.mcp.jsonrpc import RpcError
from hub.mcp.pages import Entries
from store import jsontext
from store.database import Reader, cached
from store.errors import Code, HubError, not_found
from store.identity.callers import Caller
from store.jsontext import Raw
from store.providers import catalog, offered
from store.providers.offers import RESOURCES, TEMPLATES, Shelf
from store.providers.pinned import Tool

_OURS = "hub://"
_AT_A_PROVIDER = "hub://provider/"
_DECLARED, _MATERIALS = "declared", "materials"  # the two parts of the list, as a cursor names them


@cached(*catalog.TABLES, keep=256)
def declared(db: Reader, caller: Caller) -> Entries:
    files = {
        uri: jsontext.encode({"uri": uri, "name": f"{skill.asset.name}/{file.path}", "size": file.size})
        for skill in primitives.visible(db, caller)
        for uri, file in skill.attachments.items()
    }
    return Entries.of(_encoded(db, caller, RESOURCES) | files)


async def list_resources(exchange: Exchange) -> None:
    db, caller = exchange.context.db, exchange.context.caller
    part, _, after = (pages.cursor_of(exchange) or _DECLARED).partition(" ")
    encoded: list[bytes] = []
    if part == _DECLARED:
        encoded, last = declared(db, caller).slice(after)
        after = last or ""
    if part == _MATERIALS or not after:
        materials, last = stored.listed(db, caller, after or None)
        encoded, part = encoded + materials, _MATERIALS
    await pages.reply(exchange, "resources", list(map(Raw, encoded)), last and f"{part} {last}")


async def list_templates(exchange: Exchange) -> None:
    entries = Entries.of(_encoded(exchange.context.db, exchange.context.caller, TEMPLATES) | stored.TEMPLATES)
    await pages.reply(exchange, "resourceTemplates", *entries.after(pages.cursor_of(exchange)))


async def read_resource(exchange: Exchange) -> None:
    context, uri = exchange.context, exchange.request.text("uri")
    try:
        if uri.startswith(_OURS) and not uri.startswith(_AT_A_PROVIDER):
            await exchange.reply({"contents": [await stored.read(context, uri)]}, cacheable=True)
        else:
            entry, own_uri = _provided(context.db, context.caller, uri)
            await following.follow(exchange, entry.name, {"uri": own_uri}, results.forwarded)
    except HubError as error:
        if error.code is not Code.TARGET_NOT_FOUND:
            raise
        code = jsonrpc.INVALID_PARAMS if exchange.client.modern else jsonrpc.RESOURCE_NOT_FOUND
        raise RpcError(code, f"{error.code}: {not_found('such resource').message}", uri=uri[:2000]) from None


def _encoded(db: Reader, caller: Caller, shelf: Shelf) -> dict[str, bytes]:
    return {
        uri: jsontext.encode({"name": uri} | entry.definition[shelf.label] | {shelf.identifier: uri})
        for uri, entry in _by_uri(db, caller, shelf).items()
    }


@cached(*catalog.TABLES, keep=256)
def _by_uri(db: Reader, caller: Caller, shelf: Shelf) -> Mapping[str, Tool]:
    """An upstream's URI is kept, so that links in its results work, unless it could pass for another's."""
    entries = offered.visible(db, caller, shelf)
    uses = Counter(entry.definition["name"] for entry in entries)
    return {
        uri
        if uses[uri := entry.definition["name"]] == 1 and not uri.startswith(_OURS)
        else _prefix(entry) + uri: entry
        for entry in entries
    }


def _provided(db: Reader, caller: Caller, uri: str) -> tuple[Tool, str]:
    """The one provider's entry that covers this URI, and the URI as that provider knows it."""
    if entry := _by_uri(db, caller, RESOURCES).get(uri):
        return entry, entry.definition["name"]
    covering = {}
    for entry in (*offered.visible(db, caller, TEMPLATES), *offered.visible(db, caller, RESOURCES)):
        own_uri = uri.removeprefix(prefix := _prefix(entry))
        if not own_uri.startswith(_AT_A_PROVIDER) and entry.validator.is_valid({"uri": own_uri}):
            covering[prefix] = entry, own_uri
    if len(covering) > 1:
        message = f"Several providers offer this URI. Put one of these before it: {', '.join(covering)}"
        raise HubError(Code.INVALID_PAYLOAD, message)
    if not covering:
        raise not_found("such resource")
    return covering.popitem()[1]


def _prefix(entry: Tool) -> str:
    return f"{_AT_A_PROVIDER}{entry.provider.id}/"
