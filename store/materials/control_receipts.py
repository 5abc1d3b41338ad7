"""Who may see a control call's receipt again: its operator, for as long as they could ask the same anew."""

from store.database import Reader
from store.errors import not_found
from store.identity.callers import Caller
from store.identity.roles import Action
from store.receipts import ControlReceipt
from store.tasks import records


def require(db: Reader, caller: Caller, receipt: ControlReceipt, action: Action) -> None:
    task = records.readable(db, caller, receipt.task_id) if receipt.task_id else None
    for scope_id in [task.scope_id] if task else receipt.scope_ids:
        caller.require(action, scope_id)


def readable(db: Reader, caller: Caller, receipt_id: str) -> ControlReceipt:
    receipt = db.record(
        ControlReceipt,
        "SELECT * FROM control_receipts WHERE id = ? AND principal_id = ?",
        receipt_id,
        caller.id,
    )
    if receipt is None or not _still_visible(db, caller, receipt):
        raise not_found("such evidence")
    return receipt


def _still_visible(db: Reader, caller: Caller, receipt: ControlReceipt) -> bool:
    if receipt.task_id is None:
        return all(caller.may(Action.READ, scope_id) for scope_id in receipt.scope_ids)
    task = records.get(db, receipt.task_id)
    return caller.reads(task.scope_id, task.reader_id)
