"""The three ends of an operation: delivered, failed, and unknown where nothing can be proved."""

from attrs import frozen

from store.blobs import Blob
from store.database import Transaction
from store.errors import Code, HubError
from store.materials import evidence
from store.outcomes import Lost, Refused
from store.tasks import leases, records
from store.tasks.leases import Operation
from store.tasks.records import Phase, Task


@frozen
class Result:
    """An upstream's answer, ready to be stored."""

    blob: Blob
    sanitized: bool


def report(tx: Transaction, fence: int, outcome: Result | Refused | Lost) -> bool:
    """Settle the operation, and tell whether the report counted. One that does not is only kept."""
    operation = leases.operation(tx, fence)
    task = records.get(tx, operation.task_id)
    on_time = operation.ended_at is None
    if on_time:
        tx.run("UPDATE operations SET ended_at = ? WHERE fence = ?", tx.now, fence)
    if not isinstance(outcome, Result):
        if on_time:
            _end_unanswered(tx, task, operation, outcome)
        return on_time
    counts = on_time or (task.phase == Phase.UNKNOWN and task.fence == fence and not operation.lease_lost)
    evidence_id = evidence.keep(tx, operation, outcome.blob, sanitized=outcome.sanitized, stale=not counts)
    if counts:
        records.move(tx, task, Phase.DELIVERED, outcome.blob.sha256, evidenceId=evidence_id)
    else:
        records.announce(
            tx, task, "operation.stale-report", outcome.blob.sha256, fence=fence, evidenceId=evidence_id
        )
    return counts


def lose_lease(tx: Transaction, operation: Operation, cause: HubError) -> None:
    """The worker is gone. What it never sent is queued again; the rest ends as a lost request does."""
    tx.run("UPDATE operations SET ended_at = ?, lease_lost = 1 WHERE fence = ?", tx.now, operation.fence)
    task = records.get(tx, operation.task_id)
    if operation.dispatched_at is None:
        records.move(tx, task, Phase.QUEUED, reason=cause.code)
    else:
        _end_unanswered(tx, task, operation, Lost(cause))


def _end_unanswered(tx: Transaction, task: Task, operation: Operation, outcome: Refused | Lost) -> None:
    cause = outcome.error
    if isinstance(outcome, Refused) or operation.dispatched_at is None or not task.writes:
        records.move(tx, task, Phase.FAILED, error=cause)
        return
    message = (
        f"The write was sent, and whether it took effect is unknown. {cause.message} "
        "It will not be sent again: check the system itself before doing anything else."
    )
    unknown = HubError(Code.OUTCOME_UNKNOWN, message, cause=cause.code, remoteStoppingVerified=False)
    records.move(tx, task, Phase.UNKNOWN, error=unknown, fence=operation.fence, operationId=operation.id)
