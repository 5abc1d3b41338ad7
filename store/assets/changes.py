"""Change sets: revisions that wait, together, for one decision, and the ways they end without one."""

from collections import Counter
from collections.abc import Sequence
from typing import NotRequired, TypedDict

from store import audit, blobs, jsontext
from store.assets import approvals, drafts, kinds, records
from store.assets.approvals import Approval
from store.assets.records import Asset, AssetName, Item, Revision
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import EVERYONE, Scope
from store.ids import DAY
from store.jsontext import Json
from store.signals import Chore
from store.tasks import records as tasks
from store.tasks.records import Flow, Phase, Task

ACTION = "change-set.apply"
DISABLE = "asset.disable"
LIFE = 14 * DAY

Change = tuple[Asset, Revision]


class ProposedAssets(TypedDict):
    assets: list[AssetName]
    deduplicated: bool
    superseded: NotRequired[list[str]]  # the caller's earlier requests that this one ends


class Proposal(ProposedAssets):
    """A write that waits for a decision."""

    taskId: str
    approvalId: str


def propose(tx: Transaction, caller: Caller, scope: Scope, title: str, items: Sequence[Item]) -> Proposal:
    """Items that are already in force are left out, and the same content again reuses its request."""
    caller.require(Action.PROPOSE, scope.id)
    if not items:
        raise HubError(Code.INVALID_PAYLOAD, "A change set needs at least one item.")
    [((kind, name), count)] = Counter((item.kind, item.name) for item in items).most_common(1)
    if count > 1:
        raise HubError(Code.INVALID_PAYLOAD, f"The {kind} {name} is in this change set more than once.")
    changes = [_change(tx, caller, scope, item) for item in items]
    if new := [(asset, revision) for asset, revision in changes if revision.id != asset.revision_id]:
        return request(tx, caller, title, new) | {"assets": _named(changes)}
    return _receipt(approvals.that_approved(tx, changes[0][1].id, ACTION), changes, deduplicated=True)


def request(
    tx: Transaction, caller: Caller, title: str, changes: Sequence[Change], action: str = ACTION
) -> Proposal:
    """Ask for one decision on these revisions. The calling rule has checked the caller's authority."""
    scope_id, target = changes[0][0].scope_id, jsontext.digest([revision.sha256 for _, revision in changes])
    if earlier := approvals.pending_for(tx, scope_id, action, target, tx.now):
        return _receipt(earlier, changes, deduplicated=True)
    listing = blobs.prepare(tx.folder, jsontext.encode({"items": _named(changes)}))
    task = tasks.create(
        tx, caller.id, scope_id, EVERYONE, Flow.CHANGE_SET, title, Phase.WAITING_REVIEW, listing
    )
    approval = approvals.get(tx, approvals.request(tx, task, action, target, LIFE))
    for position, (asset, revision) in enumerate(changes):
        if action == ACTION:
            kinds.of(asset).check(tx, asset, revision)
        tx.insert("approval_items", approval_id=approval.id, position=position, revision_id=revision.id)
    announce_state(tx, task, approval, "proposed")
    audit.record(tx, caller, scope_id, "change.propose", title, task.id, approvalId=approval.id)
    # Other people's requests go on waiting, so that nobody can end one just by proposing.
    replaced = supersede_rivals(tx, approval, only_of=caller.id)
    receipt = _receipt(approval, changes, deduplicated=False)
    return receipt | {"superseded": replaced} if replaced else receipt


def supersede_rivals(tx: Transaction, approval: Approval, only_of: str | None = None) -> list[str]:
    """End the waiting requests that share an asset with this one. Each ends whole, as it would be decided."""
    rivals = [rival for rival in approvals.rivals(tx, approval.id) if only_of in (None, rival.applicant_id)]
    for rival in rivals:
        task = _close(tx, None, rival, "superseded", supersededBy=approval.id)
        error = HubError(Code.APPROVAL_STALE, f"Superseded by {approval.id}.", supersededBy=approval.id)
        tasks.move(tx, task, Phase.CANCELLED, error=error, reason="superseded")
    return [rival.id for rival in rivals]


def withdraw(tx: Transaction, caller: Caller, task: Task) -> None:
    """Take back the request that a task waits with, and cancel the task."""
    if caller.id != task.principal_id and not caller.may(Action.MANAGE, task.scope_id):
        raise HubError(
            Code.FORBIDDEN_ACTION, "Only its applicant or an administrator can withdraw a request."
        )
    sql = "SELECT * FROM approvals WHERE task_id = ? AND status = 'pending'"
    approval = tx.record(Approval, sql, task.id)
    if approval is None:
        raise HubError(Code.STATE_CONFLICT, f"Task {task.id} does not wait for a decision.")
    _close(tx, caller, approval, "withdrawn")
    error = HubError(Code.TASK_CANCELLED, f"Withdrawn by {caller.name}.")
    tasks.move(tx, task, Phase.CANCELLED, error=error, reason="withdrawn")


def announce_state(tx: Transaction, task: Task, approval: Approval, state: str) -> None:
    if task.flow == Flow.CHANGE_SET:
        tasks.announce(tx, task, f"changeset.{state}", approvalId=approval.id)


def _change(tx: Transaction, caller: Caller, scope: Scope, item: Item) -> Change:
    asset = drafts.asset_for(tx, caller, scope, item)
    if asset.revision_id and (approved := records.revision(tx, asset.revision_id)).sha256 == item.sha256:
        return asset, approved
    return asset, drafts.keep(tx, caller, asset, item)


def _named(changes: Sequence[Change]) -> list[AssetName]:
    return [asset.named() for asset, _ in changes]


def _receipt(approval: Approval, changes: Sequence[Change], *, deduplicated: bool) -> Proposal:
    return {
        "taskId": approval.task_id,
        "approvalId": approval.id,
        "assets": _named(changes),
        "deduplicated": deduplicated,
    }


def _close(tx: Transaction, actor: Caller | None, approval: Approval, status: str, **facts: Json) -> Task:
    tx.run("UPDATE approvals SET status = ? WHERE id = ?", status, approval.id)
    drafts.drop(tx, approval.id, "superseded")
    task = tasks.get(tx, approval.task_id)
    tasks.announce(tx, task, f"approval.{status}", approvalId=approval.id, **facts)
    announce_state(tx, task, approval, status)
    audit.record(tx, actor, task.scope_id, f"change.{status}", task.subject, task.id, **facts)
    return task


def _next_expiry(db: Reader) -> int | None:
    due: int | None = db.value("SELECT min(expires_at) FROM approvals WHERE status = 'pending'")
    return due


def _expire(tx: Transaction) -> None:
    sql = "SELECT * FROM approvals WHERE status = 'pending' AND expires_at <= ? ORDER BY expires_at LIMIT 20"
    for approval in tx.records(Approval, sql, tx.now):
        error = HubError(Code.APPROVAL_STALE, "Nobody decided this request before it expired. Ask again.")
        tasks.move(tx, _close(tx, None, approval, "expired"), Phase.FAILED, error=error)


EXPIRY = Chore(_next_expiry, _expire)
