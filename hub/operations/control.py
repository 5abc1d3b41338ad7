"""Running an operation as a control call, which leaves a permanent receipt and is answered from it ever after."""

from attrs import evolve, frozen

from actors import bodies
from hub.operations.context import Context, Operation, signature_of
from store import blobs, jsontext, receipts, shapes
from store.blobs import Blob
from store.database import Transaction
from store.identity import callers
from store.identity.roles import Action
from store.ids import new_id
from store.jsontext import JsonObject
from store.materials import control_receipts
from store.receipts import ControlAttempt, ControlReceipt

_NOT_CONTENT = {"scope", "confirmation", "idempotencyKey"}


@frozen
class Recorded:
    receipt: ControlReceipt
    reply: bytes


async def run(
    context: Context, name: str, operation: Operation, action: Action, fields: JsonObject, key: str | None
) -> Recorded:
    """A write keeps its receipt in its own transaction, through `context.attempt`. A read's is kept here."""
    signature, used_key = signature_of(operation), key or new_id("hub", context.hub.clock())
    own_key = {"idempotencyKey": used_key} if signature.own_key else {}
    request = shapes.parse(signature.request, fields | own_key)
    digest = await context.hub.parsers.digest(
        {field: fields[field] for field in fields.keys() - _NOT_CONTENT}
    )
    scope = fields.get("scope")
    scope_ids = tuple(held.id for held in context.caller.scopes(scope, action))
    attempt = ControlAttempt(
        context.caller.id, (scope or "").lower(), name, used_key, digest, scope_ids, not key
    )

    if first := receipts.of_control(context.db, attempt):
        return await _replayed(context, first, action)
    reply = await operation(evolve(context, attempt=attempt), request)
    encoded = jsontext.encode(reply)
    if own := receipts.of_control(context.db, attempt):
        return Recorded(own, encoded)
    blob = await bodies.prepare(context.db.folder, encoded)
    kept = await context.hub.writer.submit(_keep, context.caller.token_id, attempt, blob, reply.get("taskId"))
    return Recorded(kept, encoded) if kept.sha256 == blob.sha256 else await _replayed(context, kept, action)


async def _replayed(context: Context, receipt: ControlReceipt, action: Action) -> Recorded:
    db = context.db
    control_receipts.require(db, context.current_caller(), receipt, action)
    first = await context.read(blobs.find(db, receipt.sha256))
    reply = await bodies.work_on(len(first), receipts.decode, first)
    return Recorded(receipt, jsontext.encode(reply | {"deduplicated": True}))


def _keep(
    tx: Transaction, token_id: str, attempt: ControlAttempt, reply: Blob, task_id: str | None
) -> ControlReceipt:
    callers.current(tx, token_id, tx.now)
    return receipts.of_control(tx, attempt) or receipts.keep_control(tx, attempt, reply, task_id)
