"""Reading and deciding approval requests."""

from typing import Literal

from attrs import frozen

from hub.operations.context import ById, Context
from store.assets import approvals, decisions, inventory, records
from store.assets.approvals import Binding
from store.jsontext import JsonObject
from store.shapes import Name, Paragraph


@frozen
class ApprovalFilter:
    status: Literal["pending", "approved", "declined", "superseded", "expired"] | None = None
    scope: Name | None = None


@frozen
class Decision:
    id: str
    approve: bool
    binding: Binding
    reason: Paragraph | None = None
    scope: Name | None = None


async def list_approvals(context: Context, request: ApprovalFilter) -> list[JsonObject]:
    found = approvals.visible(context.db, context.caller, request.scope, request.status)
    return [approvals.view(context.db, approval) for approval in found]


async def show_approval(context: Context, request: ById) -> JsonObject:
    db = context.db
    approval = approvals.readable(db, context.caller, request.id)
    items = [
        inventory.view(db, records.asset(db, revision.asset_id)) | inventory.revision_view(db, revision)
        for revision in approvals.items(db, approval.id)
    ]
    return approvals.view(db, approval) | {"items": items}


async def decide(context: Context, request: Decision) -> JsonObject:
    return await context.write(decisions.decide, request.id, request.approve, request.binding, request.reason)
