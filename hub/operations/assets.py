"""Assets of every kind."""

from attrs import frozen

from hub.operations.context import ById, Context
from store.assets import inventory
from store.jsontext import JsonObject
from store.shapes import Name


@frozen
class AssetFilter:
    kind: Name | None = None
    scope: Name | None = None


async def list_assets(context: Context, request: AssetFilter) -> list[JsonObject]:
    return inventory.listed(context.db, context.caller, request.scope, request.kind)


async def show_asset(context: Context, request: ById) -> JsonObject:
    return inventory.detail(context.db, inventory.readable(context.db, context.caller, request.id))


async def activate(context: Context, request: ById) -> JsonObject:
    return await context.write(inventory.switch, request.id, running=True)


async def disable(context: Context, request: ById) -> JsonObject:
    return await context.write(inventory.switch, request.id, running=False)
