"""A request for one decision, bound to exact content."""

from typing import Annotated, Literal, TypeAlias, TypedDict

from attrs import frozen
from msgspec import Meta

from store import jsontext
from store.assets.records import Revision
from store.database import Reader, Transaction
from store.errors import not_found
from store.identity import scopes
from store.identity.callers import Caller, name_of
from store.identity.roles import Action
from store.ids import Timestamp, new_id, rfc3339
from store.shapes import Name
from store.signals import Due
from store.tasks import records as tasks
from store.tasks.records import Task

Status: TypeAlias = Literal["pending", "approved", "declined", "superseded", "expired", "withdrawn"]


@frozen
class Binding:
    """What a decision is about. The decider sends it back verbatim."""

    input_revision_id: str
    target_identity: str
    action_digest: str


@frozen
class Approval:
    id: str
    task_id: str
    scope_id: str
    input_revision_id: str
    applicant_id: str
    action: str
    target_identity: str
    action_digest: str
    status: Status
    created_at: int
    expires_at: int
    decider_id: str | None
    decision_mode: str | None
    decided_at: int | None
    reason: str | None

    @property
    def binding(self) -> Binding:
        return Binding(self.input_revision_id, self.target_identity, self.action_digest)


@frozen
class Filter:
    status: Status | None = None
    after: str = ""  # the id of the last one on the page before
    newest_first: bool = False
    limit: Annotated[int, Meta(ge=1, le=1000)] | None = None  # with none, all of them
    scope: Name | None = None


def request(tx: Transaction, task: Task, action: str, target_identity: str, life: int) -> str:
    """Ask for a decision on the task's current input revision."""
    approval_id = new_id("apr", tx.now)
    asked = {
        "action": action,
        "scope": task.scope_id,
        "applicant": task.principal_id,
        "target": target_identity,
    }
    tx.insert(
        "approvals",
        id=approval_id,
        task_id=task.id,
        scope_id=task.scope_id,
        input_revision_id=task.input_revision_id,
        applicant_id=task.principal_id,
        action=action,
        target_identity=target_identity,
        action_digest=jsontext.digest(asked),
        status="pending",
        created_at=tx.now,
        expires_at=tx.now + life,
    )
    tasks.announce(tx, task, "approval.requested", approvalId=approval_id)
    tx.signal(Due(tx.now + life))
    return approval_id


def supersede(tx: Transaction, task: Task, superseder: str) -> None:
    """The task has a new input revision, so what was asked or approved for the old one no longer counts."""
    sql = "SELECT id FROM approvals WHERE task_id = ? AND status IN ('pending', 'approved')"
    for approval_id in tx.values(sql, task.id):
        tx.run("UPDATE approvals SET status = 'superseded' WHERE id = ?", approval_id)
        tasks.announce(tx, task, "approval.superseded", approvalId=approval_id, supersededBy=superseder)


def get(db: Reader, approval_id: str) -> Approval:
    approval = db.record(Approval, "SELECT * FROM approvals WHERE id = ?", approval_id)
    if approval is None:
        raise not_found("such approval request")
    return approval


def readable(db: Reader, caller: Caller, approval_id: str) -> Approval:
    """A request is seen by its task's readers, and by those who decide in its scope."""
    approval = get(db, approval_id)
    reader_id = tasks.get(db, approval.task_id).reader_id
    if not caller.reads(approval.scope_id, reader_id) and not caller.may(Action.DECIDE, approval.scope_id):
        raise not_found("such approval request")
    return approval


def pending_for(db: Reader, scope_id: str, action: str, target_identity: str, now: int) -> Approval | None:
    return db.record(
        Approval,
        "SELECT * FROM approvals "
        "WHERE status = 'pending' AND expires_at > ? AND +scope_id = ? AND action = ? AND target_identity = ?",
        now,
        scope_id,
        action,
        target_identity,
    )


def that_approved(db: Reader, revision_id: str, action: str) -> Approval:
    [approval] = db.records(
        Approval,
        "SELECT a.* FROM approval_items JOIN approvals a ON a.id = approval_id "
        "WHERE revision_id = ? AND action = ? AND status = 'approved'",
        revision_id,
        action,
    )
    return approval


def rivals(db: Reader, approval_id: str) -> list[Approval]:
    """The other waiting requests that have an asset in common with this one."""
    return db.records(
        Approval,
        "SELECT DISTINCT a.* FROM approval_items own CROSS JOIN revisions mine ON mine.id = own.revision_id "
        "CROSS JOIN revisions theirs ON theirs.asset_id = mine.asset_id "
        "CROSS JOIN approval_items other ON other.revision_id = theirs.id "
        "CROSS JOIN approvals a ON a.id = other.approval_id "
        "WHERE own.approval_id = ?1 AND a.id <> ?1 AND status = 'pending'",
        approval_id,
    )


def items(db: Reader, approval_id: str) -> list[Revision]:
    return db.records(
        Revision,
        "SELECT r.* FROM approval_items JOIN revisions r ON r.id = revision_id WHERE approval_id = ? ORDER BY position",
        approval_id,
    )


def visible(db: Reader, caller: Caller, wanted: Filter) -> list[Approval]:
    status, newest_first = wanted.status, wanted.newest_first
    behind, order = ("<", "DESC") if newest_first else (">", "ASC")
    found = [
        approval
        for scope in caller.scopes(wanted.scope)
        for approval in db.records(
            Approval,
            "SELECT a.* FROM approvals a CROSS JOIN tasks t ON t.id = task_id "
            f"WHERE a.scope_id = ?1 AND {'status = ?2' if status else '?2 IS NULL'} AND a.id {behind} ?6 "
            f"AND (?3 OR reader_id IN (?4, ?5)) ORDER BY a.id {order} LIMIT ?7",
            scope.id,
            status,
            caller.may(Action.DECIDE, scope.id),
            scopes.EVERYONE,
            caller.id,
            wanted.after or ("~" if newest_first else ""),
            wanted.limit or -1,
        )
    ]
    return sorted(found, key=lambda approval: approval.id, reverse=newest_first)[: wanted.limit]


class ApprovalView(TypedDict):
    approvalId: str
    taskId: str
    title: str
    scope: str
    inputRevisionId: str
    applicant: str
    targetIdentity: str
    actionDigest: str
    action: str
    status: Status
    decider: str | None
    decisionMode: str | None
    reason: str | None
    createdAt: Timestamp
    expiresAt: Timestamp
    decidedAt: Timestamp | None


def view(db: Reader, approval: Approval) -> ApprovalView:
    return {
        "approvalId": approval.id,
        "taskId": approval.task_id,
        "title": tasks.get(db, approval.task_id).subject,
        "scope": scopes.get(db, approval.scope_id).name,
        "inputRevisionId": approval.input_revision_id,
        "applicant": name_of(db, approval.applicant_id),
        "targetIdentity": approval.target_identity,
        "actionDigest": approval.action_digest,
        "action": approval.action,
        "status": approval.status,
        "decider": approval.decider_id and name_of(db, approval.decider_id),
        "decisionMode": approval.decision_mode,
        "reason": approval.reason,
        "createdAt": rfc3339(approval.created_at),
        "expiresAt": rfc3339(approval.expires_at),
        "decidedAt": rfc3339(approval.decided_at),
    }
