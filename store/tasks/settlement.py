"""The three ends of an operation: delivered, failed, and unknown where nothing can be proved."""

from attrs import frozen

from store.blobs import Blob
from store.database import Transaction
from store.errors import Code, HubError
from store.materials import evidence, readings
from store.materials.records import Content
from store.outcomes import Lost, Refused
from store.tasks import inputs, leases, records
from store.tasks.leases import Operation
from store.tasks.records import Flow, Phase, Task

_MENDABLE = frozenset({Code.INVALID_PAYLOAD, Code.HOOK_BLOCKED})  # by another input
_WRITE_LOST = (
    "The write was sent, and whether it took effect is unknown. {} "
    "It will not be sent again: check the system itself before doing anything else."
)
_RUN_LOST = (
    "The run was cut short, and what it had set going elsewhere may not have stopped. {} "
    "It will not be started again: look at its calls before doing anything else."
)


@frozen
class Result:
    """An upstream's answer, ready to be stored."""

    blob: Blob
    sanitized: bool
    document: Content | None = None  # what a built-in connector read


@frozen
class Withheld:
    """An upstream's answer that a hook did not let through. Its bytes are stored nowhere."""

    error: HubError


def report(tx: Transaction, fence: int, outcome: Result | Withheld | Refused | Lost, input_life: int) -> bool:
    """Settle the operation, and tell whether the report counted. An answer that does not count is still kept."""
    operation = leases.operation(tx, fence)
    if operation.has_lapsed(tx.now):
        lose_lease(tx, operation, leases.expired())
        operation = leases.operation(tx, fence)
    on_time = operation.ended_at is None
    task = _end(tx, operation) if on_time else records.get(tx, operation.task_id)
    if isinstance(outcome, Result | Withheld):
        late_answer = task.phase == Phase.UNKNOWN and task.fence == fence and not operation.lease_lost
        if isinstance(outcome, Result):
            _keep(tx, task, operation, outcome, counts=on_time or late_answer)
        else:
            _withhold(tx, task, fence, outcome.error, counts=on_time or late_answer)
        return on_time or late_answer
    if on_time and (isinstance(outcome, Refused) or operation.dispatched_at is None):
        _refuse(tx, task, outcome.error, input_life)
    elif on_time:
        _give_up(tx, task, operation, outcome.error)
    return on_time


def lose_lease(tx: Transaction, operation: Operation, cause: HubError) -> None:
    """The worker is gone. What it never sent is queued again; the rest ends as a lost request does."""
    task = _end(tx, operation, lost=True)
    if operation.dispatched_at is None:
        leases.requeue(tx, task, reason=cause.code)
    else:
        _give_up(tx, task, operation, cause)


def cancel_request() -> HubError:
    return HubError(Code.TASK_CANCELLED, "A cancel was requested.")


def _end(tx: Transaction, operation: Operation, *, lost: bool = False) -> Task:
    leases.end(tx, operation, lost=lost)
    task = records.get(tx, operation.task_id)
    if task.phase == Phase.WAITING_INPUT:
        inputs.close_all(tx, task, "withdrawn")
    return task


def _keep(tx: Transaction, task: Task, operation: Operation, result: Result, *, counts: bool) -> None:
    evidence_id = evidence.keep(
        tx, task, operation, result.blob, sanitized=result.sanitized, stale=not counts
    )
    if counts:
        if result.document:
            readings.record(tx, task, operation.revision_id, result.document)
        records.move(tx, task, Phase.DELIVERED, result.blob.sha256, evidenceId=evidence_id)
    else:
        records.announce(
            tx,
            task,
            "operation.stale-report",
            result.blob.sha256,
            fence=operation.fence,
            evidenceId=evidence_id,
        )


def _withhold(tx: Transaction, task: Task, fence: int, cause: HubError, *, counts: bool) -> None:
    """A write did happen. Its caller never gets the answer, so a keyless repeat joins it."""
    if not counts:
        records.announce(tx, task, "operation.stale-report", fence=fence, resultWithheld=True)
    elif task.writes:
        tx.run("UPDATE tasks SET answer_owed = 0, left_at = ? WHERE id = ?", tx.now, task.id)
        records.move(tx, task, Phase.DELIVERED, error=cause, resultWithheld=True)
    else:
        records.move(tx, task, Phase.FAILED, error=cause, resultWithheld=True)


def _refuse(tx: Transaction, task: Task, cause: HubError, input_life: int) -> None:
    """It is proved that nothing ran, or a run was seen to end without delivering."""
    if task.cancel_requested_at is not None and (task.flow != Flow.RUN or cause.code is Code.TASK_CANCELLED):
        records.move(tx, task, Phase.CANCELLED, error=cause)
    elif task.flow == Flow.EXECUTION and cause.code in _MENDABLE:
        inputs.await_mending(tx, task, cause, input_life)
    else:
        records.move(tx, task, Phase.FAILED, error=cause)


def _give_up(tx: Transaction, task: Task, operation: Operation, cause: HubError) -> None:
    """It may have run. For a read, that makes no difference."""
    if not task.writes:
        records.move(tx, task, Phase.FAILED, error=cause)
        return
    message = (_RUN_LOST if task.flow == Flow.RUN else _WRITE_LOST).format(cause.message)
    unknown = HubError(Code.OUTCOME_UNKNOWN, message, cause=cause.code, remoteStoppingVerified=False)
    records.move(tx, task, Phase.UNKNOWN, error=unknown, fence=operation.fence, operationId=operation.id)
