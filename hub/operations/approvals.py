"""Reading and deciding approval requests."""

from typing import Annotated, Literal

from attrs import frozen
from msgspec import Meta

from actors import bodies
from hub.operations.context import ById, Context
from store.assets import approvals, decisions, review
from store.assets.approvals import Binding
from store.jsontext import JsonObject
from store.shapes import Name, Paragraph


@frozen
class ApprovalFilter:
    status: Literal["pending", "approved", "declined", "superseded", "expired", "withdrawn"] | None = None
    after: str = ""
    newest_first: bool = False
    limit: Annotated[int, Meta(ge=1, le=1000)] | None = None
    scope: Name | None = None


@frozen
class Decision:
    id: str
    approve: bool
    binding: Binding
    reason: Paragraph | None = None
    scope: Name | None = None


async def list_approvals(context: Context, request: ApprovalFilter) -> list[JsonObject]:
    wanted = (request.scope, request.status, request.after, request.limit, request.newest_first)
    return await bodies.query_in_thread(context.db.folder, review.listed, context.caller, *wanted)


async def show_approval(context: Context, request: ById) -> JsonObject:
    approval = approvals.readable(context.db, context.caller, request.id)
    return await bodies.query_in_thread(context.db.folder, review.detail, context.caller, approval)


async def decide(context: Context, request: Decision) -> JsonObject:
    return await context.write(decisions.decide, request.id, request.approve, request.binding, request.reason)
