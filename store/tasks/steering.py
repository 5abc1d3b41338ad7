"""What an owner can do to a task that is under way: answer it, replace its input, or ask it to stop."""

from typing import Annotated, TypedDict

from store import audit, blobs
from store.assets import approvals, changes
from store.blobs import Blob
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.identity.roles import Action
from store.ids import new_id
from store.jsontext import JsonObject
from store.providers.pinned import Tool
from store.signals import CancelRequested
from store.tasks import admission, inputs, leases, records
from store.tasks.records import ENDED, Flow, Phase, Task


class TaskStanding(TypedDict):
    taskId: str
    phase: Annotated[str, Phase]
    inputRevisionId: str
    cancelRequested: bool


class Cancellation(TaskStanding):
    remoteStoppingVerified: bool


def owned(db: Reader, caller: Caller, task_id: str, input_revision_id: str | None = None) -> Task:
    task = records.readable(db, caller, task_id)
    caller.require(Action.CALL, task.scope_id)
    if task.principal_id != caller.id:
        raise HubError(Code.FORBIDDEN_ACTION, "Only a task's owner gives it input.")
    if input_revision_id not in (None, task.input_revision_id):
        message = "The task's input has been replaced since. Read the task again."
        raise HubError(Code.INPUT_REVISION_STALE, message, inputRevisionId=task.input_revision_id)
    return task


def respond(
    tx: Transaction,
    caller: Caller,
    task_id: str,
    input_revision_id: str | None,
    pending_id: str | None,
    action: str,
    content: JsonObject | None,
) -> TaskStanding:
    inputs.respond(tx, owned(tx, caller, task_id, input_revision_id), pending_id, action, content)
    return standing(tx, task_id)


def require_replaceable(db: Reader, task: Task) -> None:
    if task.flow != Flow.EXECUTION:
        raise HubError(
            Code.STATE_CONFLICT, "Only handed-over work takes a new input. Make a new call instead."
        )
    if task.phase in ENDED or leases.of_task(db, task):
        raise HubError(
            Code.STATE_CONFLICT, f"The task is {task.phase}, so it is too late to replace its input."
        )


def replace_input(
    tx: Transaction,
    caller: Caller,
    task_id: str,
    input_revision_id: str | None,
    tool: Tool,
    given: Blob,
    digest: str,
) -> TaskStanding:
    """Start a new input revision, which supersedes whatever was asked or approved for the old one."""
    old = owned(tx, caller, task_id, input_revision_id)
    caller.require(Action.RUN, old.scope_id)
    require_replaceable(tx, old)
    revision_id = new_id("inr", tx.now)
    tx.insert(
        "superseded_inputs",
        task_id=old.id,
        id=old.input_revision_id,
        sha256=old.input_sha256,
        superseded_by=revision_id,
        superseded_at=tx.now,
    )
    blobs.hold(tx, given, old.id)
    tx.run(
        "UPDATE tasks SET input_revision_id = ?, input_sha256 = ?, args_digest = ?, tool_digest = ?, "
        "writes = ?, reader_id = ? WHERE id = ?",
        revision_id,
        given.sha256,
        digest,
        tool.digest,
        tool.writes,
        records.reader_with(old, tool.provider),
        old.id,
    )
    task = records.get(tx, task_id)
    facts = {"inputRevisionId": old.input_revision_id, "supersededBy": revision_id}
    records.announce(tx, task, "task.input-superseded", given.sha256, **facts)
    inputs.close_all(tx, task, "superseded", supersededBy=revision_id)
    approvals.supersede(tx, task, revision_id)
    records.move(tx, task, admission.first_phase(tool))
    admission.set_off(tx, task, tool)
    audit.record(tx, caller, task.scope_id, "task.replace-input", tool.name, task.id)
    return standing(tx, task_id)


def cancel(tx: Transaction, caller: Caller, task_id: str) -> Cancellation:
    """Before dispatch this ends the task. After, it is only a request, and the task ends as the facts allow."""
    task = records.readable(tx, caller, task_id)
    caller.require(Action.CALL if task.principal_id == caller.id else Action.MANAGE, task.scope_id)
    if task.phase == Phase.WAITING_REVIEW:
        changes.withdraw(tx, caller, task)
    elif task.phase not in ENDED and task.cancel_requested_at is None:
        tx.run("UPDATE tasks SET cancel_requested_at = ? WHERE id = ?", tx.now, task.id)
        audit.record(tx, caller, task.scope_id, "task.cancel", task.subject, task.id)
        _stop(tx, task)
    return {**standing(tx, task_id), "remoteStoppingVerified": False}


def standing(db: Reader, task_id: str) -> TaskStanding:
    task = records.get(db, task_id)
    return {
        "taskId": task.id,
        "phase": task.phase,
        "inputRevisionId": task.input_revision_id,
        "cancelRequested": task.cancel_requested_at is not None,
    }


def _stop(tx: Transaction, task: Task) -> None:
    operation = leases.of_task(tx, task)
    tx.signal(CancelRequested(task.id))
    if operation and operation.dispatched_at is not None:
        records.announce(tx, task, "task.cancel-requested", fence=operation.fence)
        return
    if operation:
        leases.end(tx, operation)
    inputs.close_all(tx, task, "withdrawn")
    records.move(
        tx, task, Phase.CANCELLED, error=HubError(Code.TASK_CANCELLED, "Cancelled before it was sent.")
    )
