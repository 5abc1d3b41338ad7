"""The rules for a call that a run makes, beyond those for any call."""

from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity.scopes import EVERYONE
from store.providers.pinned import Tool
from store.runs import records
from store.runs.records import Run
from store.tasks import records as tasks
from store.tasks.records import Phase, Task


def reader_for(db: Reader, run: Run, tool: Tool) -> str:
    """Whoever reads the run reads its calls. This refuses a call that the run may not make."""
    task = tasks.get(db, run.task_id)
    if tool.name not in run.tools:
        raise HubError(
            Code.FORBIDDEN_ACTION, f"{tool.name} is not one of this run's tools. Nothing was sent."
        )
    if task.cancel_requested_at is not None:
        raise HubError(Code.TASK_CANCELLED, "This run is being cancelled. Nothing was sent.")
    if tool.provider.private and task.reader_id == EVERYONE:
        message = f"{tool.name} has become private, and the whole scope reads this run. Nothing was sent."
        raise HubError(Code.SOURCE_FORBIDDEN, message)
    if tool.needs_confirmation and tool.name not in run.confirmed:
        message = f"{tool.name} needs a person's confirmation, and a run has nobody to ask. Nothing was sent."
        raise HubError(Code.FORBIDDEN_ACTION, message)
    return task.reader_id


def require_own(db: Reader, run: Run, twin_id: str) -> None:
    if records.parent_of(db, twin_id) != run.task_id:
        message = "The same write was made before this run, and its outcome is still open. Nothing was sent."
        raise HubError(Code.OUTCOME_UNKNOWN, message)


def adopt(tx: Transaction, run: Run, call: Task) -> None:
    tx.insert("run_calls", task_id=call.id, run_id=run.task_id)
    tasks.announce(tx, tasks.get(tx, run.task_id), "run.call", tool=call.tool, callTaskId=call.id)


def cancel_queued(tx: Transaction, run_id: str) -> None:
    error = HubError(Code.TASK_CANCELLED, "Its run ended before it was sent.")
    sql = "SELECT t.* FROM run_calls CROSS JOIN tasks t ON id = task_id WHERE run_id = ? AND phase = 'queued'"
    for call in tx.records(Task, sql, run_id):
        tasks.move(tx, call, Phase.CANCELLED, error=error)
