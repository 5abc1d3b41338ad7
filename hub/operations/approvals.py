"""Reading and deciding approval requests."""

from attrs import frozen

from actors import bodies
from hub.operations.context import ById, Context
from store.assets import approvals, decisions, review
from store.assets.approvals import ApprovalView, Binding, Filter
from store.assets.review import ApprovalDetail, ApprovalSummary
from store.shapes import Name, Paragraph


@frozen
class Decision:
    id: str
    approve: bool
    binding: Binding
    reason: Paragraph | None = None
    scope: Name | None = None


async def list_approvals(context: Context, request: Filter) -> list[ApprovalSummary]:
    return await bodies.query_in_thread(context.db.folder, review.listed, context.caller, request)


async def show_approval(context: Context, request: ById) -> ApprovalDetail:
    approval = approvals.readable(context.db, context.caller, request.id)
    return await bodies.query_in_thread(context.db.folder, review.detail, context.caller, approval)


async def decide(context: Context, request: Decision) -> ApprovalView:
    return await context.write(decisions.decide, request.id, request.approve, request.binding, request.reason)
