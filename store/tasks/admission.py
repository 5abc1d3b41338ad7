"""Accepting a call or a hand-over exactly once."""

from attrs import frozen

from store import audit, receipts
from store.blobs import Blob
from store.database import Transaction
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import EVERYONE
from store.ids import HOUR
from store.providers import catalog
from store.providers.pinned import Tool
from store.receipts import Attempt
from store.runs import children, trials
from store.tasks import confirmations, executions, leases, records
from store.tasks.leases import Order
from store.tasks.records import Flow, Phase, Task

JOIN_WINDOW = HOUR


@frozen
class Submission:
    tool: Tool
    arguments: Blob
    args_digest: str
    attempt: Attempt
    keyless: bool  # the hub made the key up, so it says nothing about repeats
    confirmation: str | None
    flow: Flow
    title: str
    private: bool


@frozen
class Admission:
    task_id: str
    deduplicated: bool = False
    joined: bool = False
    order: Order | None = None


def admit(
    tx: Transaction,
    caller: Caller,
    submission: Submission,
    max_queued: int,
    dispatch: bool,
    traceparent: str | None = None,
) -> Admission | HubError:
    """With `dispatch`, the embedded worker is standing by: its lease and intent share this commit.

    A refusal that is returned, not raised, has left a record to commit, such as a request for confirmation.
    """
    tool = _still_callable(tx, caller, submission)
    if not submission.keyless and (first := receipts.replay(tx, submission.attempt)):
        return Admission(first["taskId"], deduplicated=True)
    if submission.keyless and tool.writes and (earlier_id := _unanswered_twin(tx, caller, submission)):
        if caller.run:
            children.require_own(tx, caller.run, earlier_id)
        receipts.keep(tx, submission.attempt, {"taskId": earlier_id})
        return Admission(earlier_id, deduplicated=True, joined=True)
    reader_id = caller.id if submission.private or tool.provider.private else EVERYONE
    if caller.run:
        if refusal := trials.refuse_undeclared(tx, caller.run, tool.name):
            return refusal
        reader_id = children.reader_for(tx, caller.run, tool)
    elif tool.needs_confirmation and (
        refusal := confirmations.spend(
            tx, caller, tool, submission.arguments, submission.args_digest, submission.confirmation
        )
    ):
        return refusal
    leases.require_unfrozen(tx, tool.provider)
    dispatch = dispatch and first_phase(tool) is Phase.QUEUED
    if not dispatch:
        require_room(tx, caller.id, max_queued)
    task = _create(tx, caller, submission, reader_id, traceparent)
    if dispatch:
        return Admission(task.id, order=leases.grant(tx, task, tool, submission.arguments, dispatch=True))
    set_off(tx, task, tool)
    return Admission(task.id)


def first_phase(tool: Tool) -> Phase:
    return Phase.WAITING_REVIEW if executions.needs_review(tool) else Phase.QUEUED


def set_off(tx: Transaction, task: Task, tool: Tool) -> None:
    """Bring a task in its first phase to those who take it further."""
    if executions.needs_review(tool):
        executions.request_review(tx, task)
    else:
        leases.offer(tx, task, tool.provider)


def caller_left(tx: Transaction, task_id: str) -> None:
    """From now on, the same keyless write joins this one."""
    tx.run("UPDATE tasks SET left_at = ? WHERE id = ? AND answer_owed", tx.now, task_id)


def caller_answered(tx: Transaction, task_id: str) -> None:
    """From now on, the same keyless write is a new call."""
    tx.run("UPDATE tasks SET answer_owed = 0, left_at = NULL WHERE id = ? AND answer_owed", task_id)


def _still_callable(tx: Transaction, caller: Caller, submission: Submission) -> Tool:
    checked = submission.tool
    tool = catalog.callable_tool(tx, caller, None, checked.name)
    if tool.provider.revision_id != checked.provider.revision_id:
        raise HubError(
            Code.RESOURCE_BUSY, f"A new revision of {tool.name} took effect just now. Call it again."
        )
    if submission.flow is Flow.EXECUTION:
        caller.require(Action.RUN, tool.provider.scope_id)
    return tool


def _unanswered_twin(tx: Transaction, caller: Caller, submission: Submission) -> str | None:
    twin_id: str | None = tx.value(
        "SELECT id FROM tasks WHERE (left_at IS NOT NULL OR phase = 'unknown') "
        "AND principal_id = ? AND args_digest = ? AND tool = ? AND scope_id = ? "
        "AND (phase = 'unknown' OR left_at > ?) ORDER BY id DESC",
        caller.id,
        submission.args_digest,
        submission.tool.name,
        submission.tool.provider.scope_id,
        tx.now - JOIN_WINDOW,
    )
    return twin_id


def require_room(tx: Transaction, principal_id: str, max_queued: int) -> None:
    if (tx.value("SELECT queued FROM backlogs WHERE principal_id = ?", principal_id) or 0) >= max_queued:
        message = f"You already have {max_queued:,} tasks queued. Wait for some to finish."
        raise HubError(Code.RATE_LIMITED, message, retryAfterMs=1000)


def _create(
    tx: Transaction, caller: Caller, submission: Submission, reader_id: str, traceparent: str | None
) -> Task:
    tool, scope_id = submission.tool, submission.tool.provider.scope_id
    task = records.create(
        tx,
        caller.id,
        scope_id,
        reader_id,
        submission.flow,
        submission.title,
        first_phase(tool),
        submission.arguments,
        tool,
        submission.args_digest,
        traceparent,
    )
    receipts.keep(tx, submission.attempt, {"taskId": task.id})
    audit.record(tx, caller, scope_id, "tool.call", tool.name, task.id)
    if caller.run:
        children.adopt(tx, caller.run, task)
    return task
