"""Assets of every kind."""

from typing import Annotated

from attrs import frozen
from msgspec import Meta

from actors import bodies
from hub.operations.context import ById, Context
from store.assets import inventory, review
from store.assets.changes import Proposal
from store.assets.inventory import AssetDetail, AssetView
from store.assets.review import RevisionDiff
from store.shapes import Name


@frozen
class AssetFilter:
    kind: Name | None = None
    scope: Name | None = None


@frozen
class Revisions:
    id: str
    base: Annotated[int, Meta(ge=0, le=2**31)] | None = None
    to: Annotated[int, Meta(ge=1, le=2**31)] | None = None
    path: str | None = None
    scope: Name | None = None


async def list_assets(context: Context, request: AssetFilter) -> list[AssetView]:
    return inventory.listed(context.db, context.caller, request.scope, request.kind)


async def show_asset(context: Context, request: ById) -> AssetDetail:
    asset = inventory.readable(context.db, context.caller, request.id)
    return inventory.detail(context.db, context.caller, asset)


async def compare(context: Context, request: Revisions) -> RevisionDiff:
    return await bodies.query_in_thread(
        context.db.folder, review.between, context.caller, request.id, request.base, request.to, request.path
    )


async def activate(context: Context, request: ById) -> AssetView | Proposal:
    return await context.write(inventory.switch, request.id, running=True)


async def disable(context: Context, request: ById) -> AssetView | Proposal:
    return await context.write(inventory.switch, request.id, running=False)
