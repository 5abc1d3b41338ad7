"""The one decision that a request gets, applied to all of its items at once."""

from attrs import frozen

from store import audit
from store.assets import approvals, changes, drafts, eligibility, inventory, kinds, records
from store.assets.approvals import Approval, ApprovalView, Binding
from store.database import Transaction
from store.errors import Code, HubError
from store.identity.callers import Caller, name_of
from store.identity.roles import Action
from store.tasks import executions, leases
from store.tasks import records as tasks
from store.tasks.records import Phase

_OPERATOR = "the host's operator"


@frozen
class _Verdict:
    decider: Caller | None
    mode: str
    approve: bool
    reason: str | None


def decide(
    tx: Transaction, caller: Caller, approval_id: str, approve: bool, binding: Binding, reason: str | None
) -> ApprovalView:
    approval = approvals.readable(tx, caller, approval_id)
    caller.require(Action.DECIDE, approval.scope_id)
    _require_open(tx, approval, binding)
    mode = eligibility.mode_of(tx, caller.id, approval)
    if mode is None:
        raise HubError(Code.SELF_APPROVAL, "You made this request, so another administrator must decide it.")
    return _settle(tx, approval, _Verdict(caller, mode, approve, reason))


def override(
    tx: Transaction, approval_id: str, approve: bool, binding: Binding, reason: str | None
) -> ApprovalView:
    """The host's operator decides, when nobody else is left who could."""
    approval = approvals.get(tx, approval_id)
    _require_open(tx, approval, binding)
    if names := [name_of(tx, person_id) for person_id in eligibility.deciders(tx, approval)]:
        message = (
            f"This request can still be decided by {', '.join(names)}. An override is for when nobody can."
        )
        raise HubError(Code.FORBIDDEN_ACTION, message, deciders=names)
    return _settle(tx, approval, _Verdict(None, "override", approve, reason))


def _require_open(tx: Transaction, approval: Approval, binding: Binding) -> None:
    if approval.status in ("approved", "declined"):
        decider = approval.decider_id and name_of(tx, approval.decider_id)
        message = f"This request was already {approval.status} by {decider or _OPERATOR}."
        raise HubError(Code.DECISION_CONFLICT, message, decider=decider, status=approval.status)
    if approval.status != "pending" or approval.expires_at <= tx.now:
        status = "expired" if approval.status == "pending" else approval.status
        raise HubError(Code.APPROVAL_STALE, f"This request is {status}. Read the newest one.", status=status)
    if binding != approval.binding:
        raise HubError(Code.APPROVAL_STALE, "The binding is not this request's. Read the request again.")


def _settle(tx: Transaction, approval: Approval, verdict: _Verdict) -> ApprovalView:
    status, decider = "approved" if verdict.approve else "declined", verdict.decider
    tx.run(
        "UPDATE approvals SET status = ?, decider_id = ?, decision_mode = ?, decided_at = ?, reason = ? WHERE id = ?",
        status,
        decider and decider.id,
        verdict.mode,
        tx.now,
        verdict.reason,
        approval.id,
    )
    task = tasks.get(tx, approval.task_id)
    facts = {"approvalId": approval.id, "status": status, "decisionMode": verdict.mode}
    tasks.announce(tx, task, "approval.decided", **facts)
    audit.record(tx, decider, approval.scope_id, "change.decide", task.subject, task.id, **facts)
    changes.announce_state(tx, task, approval, "applied" if verdict.approve else "declined")
    if not verdict.approve:
        drafts.drop(tx, approval.id, "declined")
        error = HubError(Code.APPROVAL_DECLINED, f"Declined by {decider.name if decider else _OPERATOR}.")
        tasks.move(tx, task, Phase.FAILED, error=error)
    elif approval.action == executions.ACTION:
        leases.requeue(tx, task, approvalId=approval.id)
    else:
        _apply(tx, decider, approval)
        changes.supersede_rivals(tx, approval)  # they were written against what this has just replaced
        tasks.move(tx, task, Phase.DELIVERED)
    return approvals.view(tx, approvals.get(tx, approval.id))


def _apply(tx: Transaction, decider: Caller | None, approval: Approval) -> None:
    if blockers := eligibility.blockers(tx, approval):
        first = "{neededBy} needs the {kind} {name}, which is {state}".format_map(blockers[0])
        raise HubError(Code.DEPENDENCY_NOT_APPROVED, f"The {first}. Approve that first.", blockedBy=blockers)
    for revision in approvals.items(tx, approval.id):
        asset = records.asset(tx, revision.asset_id)
        if approval.action == changes.DISABLE:
            inventory.set_state(tx, decider, asset, "disabled")
            continue
        kind = kinds.of(asset)
        kind.check(tx, asset, revision)
        state = "approved" if kind.needs_activation else "running"
        if kind.needs_activation and asset.state == "running":
            kind.stop(tx, asset)
        # Such an asset runs as its owner, so it belongs to whoever asked for this content.
        owner_id = approval.applicant_id if kind.needs_activation else asset.owner_id
        tx.run("UPDATE revisions SET state = 'approved' WHERE id = ?", revision.id)
        sql = "UPDATE assets SET state = ?, revision_id = ?, owner_id = ? WHERE id = ?"
        tx.run(sql, state, revision.id, owner_id, asset.id)
        kind.apply(tx, asset, revision)
