"""The audit, for a scope's administrators."""

from attrs import frozen

from actors import bodies
from hub.operations import calls
from hub.operations.context import Context
from hub.operations.tasks import ResultIfAny, result_if_any
from store.audit import trail
from store.audit.trail import AuditPage, CallName, Filter
from store.jsontext import Raw
from store.shapes import Key, Name, Paragraph
from store.tasks import records


@frozen
class Opening:
    id: str
    reason: Paragraph | None = None
    idempotency_key: Key | None = None  # not used: every opening is recorded
    scope: Name | None = None


class OpenedCall(CallName, ResultIfAny):
    arguments: Raw
    evidenceId: str | None


async def read_audit(context: Context, request: Filter) -> AuditPage:
    return await bodies.query_in_thread(context.db.folder, trail.page, context.caller, request)


async def open_call(context: Context, request: Opening) -> OpenedCall:
    opened = await context.write(trail.open_bodies, request.id, request.reason)
    task = records.get(context.db, request.id)
    arguments = await context.read(records.input_of(context.db, task))
    delivery = await calls.delivery_of(context, task, task.evidence_id) if task.evidence_id else None
    return {**opened, "arguments": Raw(arguments), "evidenceId": task.evidence_id, **result_if_any(delivery)}
