"""A request for one decision, bound to exact content."""

from attrs import frozen

from store import jsontext
from store.assets.records import Revision
from store.database import Reader, Transaction
from store.errors import not_found
from store.identity import scopes
from store.identity.callers import Caller, name_of
from store.identity.roles import Action
from store.ids import new_id, rfc3339
from store.jsontext import JsonObject
from store.tasks import records as tasks
from store.tasks.records import Task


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
    status: str
    created_at: int
    expires_at: int
    decider_id: str | None
    decision_mode: str | None
    decided_at: int | None
    reason: str | None

    @property
    def binding(self) -> Binding:
        return Binding(self.input_revision_id, self.target_identity, self.action_digest)


def request(tx: Transaction, task: Task, action: str, target_identity: str, life: int) -> str:
    """Ask for a decision on the task's current input revision."""
    approval_id = new_id("apr", tx.now)
    subject = {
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
        action_digest=jsontext.digest(subject),
        status="pending",
        created_at=tx.now,
        expires_at=tx.now + life,
    )
    tasks.announce(tx, task, "approval.requested", approvalId=approval_id)
    return approval_id


def readable(db: Reader, caller: Caller, approval_id: str) -> Approval:
    approval = db.record(Approval, "SELECT * FROM approvals WHERE id = ?", approval_id)
    if approval is None or not caller.may(Action.READ, approval.scope_id):
        raise not_found("such approval request")
    return approval


def items(db: Reader, approval_id: str) -> list[Revision]:
    return db.records(
        Revision,
        "SELECT r.* FROM approval_items JOIN revisions r ON r.id = revision_id WHERE approval_id = ? ORDER BY position",
        approval_id,
    )


def listed(db: Reader, caller: Caller, scope_name: str | None, status: str | None) -> list[JsonObject]:
    found = [
        approval
        for scope in caller.scopes(scope_name)
        for approval in db.records(Approval, "SELECT * FROM approvals WHERE scope_id = ?", scope.id)
        if status in (None, approval.status)
    ]
    return [view(db, approval) for approval in sorted(found, key=lambda approval: approval.id)]


def view(db: Reader, approval: Approval) -> JsonObject:
    return {
        "approvalId": approval.id,
        "taskId": approval.task_id,
        "title": tasks.get(db, approval.task_id).title,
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
