"""The one decision that a request gets, applied to all of its items at once."""

from store import audit
from store.assets import approvals, changes, kinds, records
from store.assets.approvals import Approval, Binding
from store.database import Transaction
from store.errors import Code, HubError
from store.identity import people
from store.identity.callers import Caller, name_of
from store.identity.roles import Action
from store.jsontext import JsonObject
from store.tasks import executions, leases
from store.tasks import records as tasks
from store.tasks.records import Phase


def decide(
    tx: Transaction, caller: Caller, approval_id: str, approve: bool, binding: Binding, reason: str | None
) -> JsonObject:
    approval = approvals.readable(tx, caller, approval_id)
    caller.require(Action.DECIDE, approval.scope_id)
    _require_open(tx, approval, binding)
    mode = _mode(tx, caller, approval)
    status = "approved" if approve else "declined"
    tx.run(
        "UPDATE approvals SET status = ?, decider_id = ?, decision_mode = ?, decided_at = ?, reason = ? WHERE id = ?",
        status,
        caller.id,
        mode,
        tx.now,
        reason,
        approval.id,
    )
    task = tasks.get(tx, approval.task_id)
    facts = {"approvalId": approval.id, "status": status, "decisionMode": mode}
    tasks.announce(tx, task, "approval.decided", **facts)
    audit.record(tx, caller, approval.scope_id, "change.decide", task.title, task.id, **facts)
    if approve and approval.action == executions.ACTION:
        leases.requeue(tx, task, approvalId=approval.id)
    elif approve:
        _apply(tx, approval)
        tasks.move(tx, task, Phase.DELIVERED)
    else:
        changes.drop_items(tx, approval, "declined")
        tasks.move(
            tx, task, Phase.FAILED, error=HubError(Code.APPROVAL_DECLINED, f"Declined by {caller.name}.")
        )
    return approvals.view(tx, approvals.readable(tx, caller, approval_id))


def _require_open(tx: Transaction, approval: Approval, binding: Binding) -> None:
    if approval.decided_at is not None:
        decider = approval.decider_id and name_of(tx, approval.decider_id)
        message = f"This request was already {approval.status} by {decider}."
        raise HubError(Code.DECISION_CONFLICT, message, decider=decider, status=approval.status)
    if approval.status != "pending" or approval.expires_at <= tx.now:
        raise HubError(
            Code.APPROVAL_STALE, "This request has expired or was superseded. Read the newest one."
        )
    if binding != approval.binding:
        raise HubError(Code.APPROVAL_STALE, "The binding is not this request's. Read the request again.")


def _mode(tx: Transaction, caller: Caller, approval: Approval) -> str:
    if caller.id != approval.applicant_id:
        return "independent"
    if people.administrators(tx, approval.scope_id) != [caller.id]:
        raise HubError(Code.SELF_APPROVAL, "You made this request, so another administrator must decide it.")
    return "self"


def _apply(tx: Transaction, approval: Approval) -> None:
    for revision in approvals.items(tx, approval.id):
        asset = records.asset(tx, revision.asset_id)
        kind = kinds.by_name()[asset.kind]
        kind.check(tx, asset, revision)
        tx.run("UPDATE revisions SET state = 'approved' WHERE id = ?", revision.id)
        tx.run("UPDATE assets SET state = 'running', revision_id = ? WHERE id = ?", revision.id, asset.id)
        kind.apply(tx, asset, revision)
