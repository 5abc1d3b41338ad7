"""Settling an unknown write: by a read-only check that its provider declares, or by a person's statement."""

from typing import TypedDict

from store import audit, fitting, jsontext
from store.blobs import Blob
from store.database import Reader, Transaction
from store.errors import Code, HubError, not_found
from store.identity.callers import Caller, name_of
from store.identity.roles import Action
from store.ids import Timestamp, rfc3339
from store.jsontext import Json, JsonObject
from store.providers import pinned
from store.providers.declaration import Check
from store.providers.pinned import Tool
from store.tasks import leases, records
from store.tasks.records import Flow, Phase, Task


class ReconciliationView(TypedDict):
    happened: bool
    by: str
    statement: str | None
    checkTaskId: str | None
    at: Timestamp


class ReconciledTask(TypedDict):
    taskId: str
    phase: Phase
    reconciliation: ReconciliationView | None


def unknown_task(db: Reader, caller: Caller, task_id: str) -> Task:
    """Its owner settles an unknown, or an administrator, who need not be able to read it."""
    task = records.get(db, task_id)
    if not (caller.reads(task.scope_id, task.reader_id) or caller.may(Action.MANAGE, task.scope_id)):
        raise not_found("such task")
    caller.require(Action.RUN if task.principal_id == caller.id else Action.MANAGE, task.scope_id)
    if task.phase != Phase.UNKNOWN:
        raise HubError(Code.STATE_CONFLICT, f"The task is {task.phase}, so there is nothing to reconcile.")
    return task


def state(tx: Transaction, caller: Caller, task_id: str, happened: bool, statement: str) -> ReconciledTask:
    task = unknown_task(tx, caller, task_id)
    caller.require(Action.CONFIRM)  # an agent that could say so itself could unlock its own retry
    return _settle(tx, caller, task, happened, statement=statement)


def declared_check(db: Reader, task: Task) -> tuple[Check, Tool]:
    tools = pinned.tools(db, leases.provider_of(db, task).revision_id) if task.provider_id else {}
    write = tools.get(task.tool or "")
    if write is None or write.rule.reconcile is None:
        message = f"No check is declared for {task.subject}. Look for yourself, and state what you found."
        raise HubError(Code.INVALID_PAYLOAD, message)
    check = write.rule.reconcile
    return check, next(tool for tool in tools.values() if tool.definition["name"] == check.tool)


def check_arguments(check: Check, written: JsonObject) -> JsonObject:
    return check.arguments | {
        name: written[source] for name, source in check.from_input.items() if source in written
    }


def start_check(
    tx: Transaction, caller: Caller, task_id: str, tool: Tool, arguments: Blob, digest: str
) -> JsonObject:
    """The check runs as the write's owner, so that it sees what the write saw."""
    task = unknown_task(tx, caller, task_id)
    check = records.create(
        tx,
        task.principal_id,
        task.scope_id,
        records.reader_with(task, tool.provider),
        Flow.RECONCILE,
        f"Check of {task.id}",
        Phase.QUEUED,
        arguments,
        tool,
        digest,
    )
    audit.record(tx, caller, task.scope_id, "tool.call", tool.name, check.id)
    leases.offer(tx, check, tool.provider)
    return {"checkTaskId": check.id}


def verdict(check: Check, result: bytes) -> bool | None:
    """Whether the write happened, if the result shows exactly one of the two."""
    found = jsontext.decode(result, jsontext.KEPT_DEPTH)
    happened, absent = (_matches(schema, found) for schema in (check.happened_when, check.absent_when))
    return happened if happened != absent else None


def conclude(
    tx: Transaction, caller: Caller, task_id: str, happened: bool, check_task_id: str
) -> ReconciledTask:
    return _settle(tx, caller, unknown_task(tx, caller, task_id), happened, check_task_id=check_task_id)


def view(db: Reader, task_id: str) -> ReconciliationView | None:
    row = db.row("SELECT * FROM reconciliations WHERE task_id = ?", task_id)
    if row is None:
        return None
    return {
        "happened": bool(row["happened"]),
        "by": name_of(db, row["principal_id"]),
        "statement": row["statement"],
        "checkTaskId": row["check_task_id"],
        "at": rfc3339(row["created_at"]),
    }


def _matches(schema: JsonObject | None, value: Json) -> bool:
    return schema is not None and fitting.compiled(schema, "A schema of a reconcile check").is_valid(value)


def _settle(tx: Transaction, caller: Caller, task: Task, happened: bool, **basis: str) -> ReconciledTask:
    tx.insert(
        "reconciliations",
        task_id=task.id,
        happened=happened,
        principal_id=caller.id,
        created_at=tx.now,
        **basis,
    )
    audit.record(tx, caller, task.scope_id, "task.reconcile", task.subject, task.id, happened=happened)
    if happened:
        phase = Phase.DELIVERED
        error = HubError(Code.RESULT_LOST, "The write took effect, but its answer was lost.")
    else:
        phase = Phase.FAILED
        error = HubError(Code.RUNTIME_FAILED, "The write did not take effect. It may be made again.")
    records.move(tx, task, phase, error=error, reason="reconciled")
    return {"taskId": task.id, "phase": phase, "reconciliation": view(tx, task.id)}
