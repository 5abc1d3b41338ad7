"""What a call returned, kept as it came, for whoever may read the task."""

from typing import TypedDict

from attrs import frozen

from store import blobs
from store.blobs import Blob
from store.database import Reader, Transaction
from store.errors import not_found
from store.identity import scopes
from store.identity.callers import Caller, name_of
from store.ids import Timestamp, new_id, rfc3339
from store.providers import pinned
from store.receipts import ControlReceipt
from store.tasks import leases
from store.tasks import records as tasks
from store.tasks.leases import Operation
from store.tasks.records import Task


@frozen
class Evidence:
    id: str
    task_id: str
    fence: int
    sha256: str
    size: int
    sanitized: bool
    plain_http: bool
    stale: bool
    created_at: int


def keep(
    tx: Transaction, task: Task, operation: Operation, result: Blob, *, sanitized: bool, stale: bool
) -> str:
    evidence_id = new_id("evd", tx.now)
    blobs.hold(tx, result, task.id)
    tx.insert(
        "evidence",
        id=evidence_id,
        task_id=operation.task_id,
        fence=operation.fence,
        sha256=result.sha256,
        size=result.size,
        sanitized=sanitized,
        plain_http=bool(task.tool)
        and pinned.provider(tx, operation.revision_id).declaration.allow_plain_http,
        stale=stale,
        created_at=tx.now,
    )
    return evidence_id


def content(db: Reader, evidence_id: str) -> tuple[Blob, bool]:
    """The stored bytes, and whether a secret was masked in them."""
    [(sha256, task_id, sanitized)] = db.rows(
        "SELECT sha256, task_id, sanitized FROM evidence WHERE id = ?", evidence_id
    )
    return blobs.find(db, sha256, task_id), bool(sanitized)


def readable(db: Reader, caller: Caller, evidence_id: str) -> Evidence:
    found = db.record(Evidence, "SELECT * FROM evidence WHERE id = ?", evidence_id)
    task = tasks.get(db, found.task_id) if found else None
    if found is None or task is None or not caller.reads(task.scope_id, task.reader_id):
        raise not_found("such evidence")
    return found


class EvidenceSummary(TypedDict):
    evidenceId: str
    taskId: str | None
    sha256: str
    size: int
    createdAt: Timestamp
    downloadPath: str


class EvidenceView(EvidenceSummary):
    scope: str
    principal: str
    tool: str | None
    argsDigest: str | None
    provider: str | None
    providerRevisionId: str | None
    operationId: str
    fence: int
    sanitized: bool
    plainHttp: bool
    stale: bool


def summary(found: Evidence | ControlReceipt) -> EvidenceSummary:
    return {
        "evidenceId": found.id,
        "taskId": found.task_id,
        "sha256": found.sha256,
        "size": found.size,
        "createdAt": rfc3339(found.created_at),
        "downloadPath": f"/v1/evidence/{found.id}/content",
    }


def view(db: Reader, found: Evidence) -> EvidenceView:
    task, operation = tasks.get(db, found.task_id), leases.operation(db, found.fence)
    provider = pinned.provider(db, operation.revision_id) if task.tool else None  # a run has none
    return {
        **summary(found),
        "scope": scopes.get(db, task.scope_id).name,
        "principal": name_of(db, task.principal_id),
        "tool": task.tool,
        "argsDigest": task.args_digest,
        "provider": provider.name if provider else None,
        "providerRevisionId": provider.revision_id if provider else None,
        "operationId": operation.id,
        "fence": found.fence,
        "sanitized": bool(found.sanitized),
        "plainHttp": bool(found.plain_http),
        "stale": bool(found.stale),
    }
