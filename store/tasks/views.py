"""The one projection of a task that lists and details share."""

import heapq
from contextlib import suppress
from itertools import islice
from typing import Annotated, TypedDict

from store import blobs, jsontext
from store.database import Reader
from store.errors import ErrorView, HubError
from store.hooks import verdicts
from store.hooks.verdicts import VerdictView
from store.identity import scopes
from store.identity.callers import Caller, name_of
from store.identity.scopes import EVERYONE
from store.ids import Timestamp, rfc3339
from store.jsontext import Raw
from store.runs import records as runs
from store.runs.records import RunRelation, SkillName
from store.tasks import assignments, inputs, leases, reconciling, records
from store.tasks.assignments import AssignmentView
from store.tasks.inputs import PendingInputView
from store.tasks.leases import Operation
from store.tasks.reconciling import ReconciliationView
from store.tasks.records import Flow, Phase, Task


class TaskView(AssignmentView):
    taskId: str
    tenant: str
    scope: str
    principal: str
    title: str
    phase: Annotated[str, Phase]
    private: bool
    flow: str
    flowVersion: int
    revision: int
    tool: str | None
    skill: SkillName | None
    inputRevisionId: str
    input: Raw | None
    inputSha256: str
    inputSize: int
    pendingInputs: list[PendingInputView]
    cancelRequested: bool
    evidenceId: str | None
    error: ErrorView | None
    createdAt: Timestamp
    updatedAt: Timestamp


class SupersededInput(TypedDict):
    inputRevisionId: str
    sha256: str
    supersededBy: str


class OperationView(TypedDict):
    operationId: str
    fence: int
    providerRevisionId: str
    worker: str | None
    leasedAt: Timestamp
    dispatchedAt: Timestamp | None
    endedAt: Timestamp | None


class TaskDetail(TaskView, RunRelation):
    supersededInputs: list[SupersededInput]
    operation: OperationView | None
    staleEvidenceIds: list[str]
    verdicts: list[VerdictView]
    reconciliation: ReconciliationView | None


def listed(
    db: Reader, caller: Caller, scope_name: str | None, phase: Phase | None, before: str | None, limit: int
) -> list[TaskView]:
    """Newest first. Each scope's shared and private tasks are one index range each, however many are hidden."""
    sql = "SELECT * FROM tasks WHERE scope_id = ?1 AND reader_id = ?2 AND id < ?3 AND {} ORDER BY id DESC LIMIT ?5"
    if phase in (None, Phase.DELIVERED):
        sql = sql.format("(?4 IS NULL OR phase = ?4)")
    else:
        sql = sql.format("phase = ?4 AND phase <> 'delivered'")
    ranges = [
        db.records(Task, sql, scope.id, reader_id, before or "~", phase, limit)
        for scope in caller.scopes(scope_name)
        for reader_id in (EVERYONE, caller.id)
    ]
    newest = heapq.merge(*ranges, key=lambda task: task.id, reverse=True)
    return [view(db, task) for task in islice(newest, limit)]


def detail(db: Reader, task: Task) -> TaskDetail:
    """The view, and the task's history."""
    superseded = db.rows("SELECT * FROM superseded_inputs WHERE task_id = ? ORDER BY id", task.id)
    return {
        **view(db, task),
        "supersededInputs": [
            {"inputRevisionId": row["id"], "sha256": row["sha256"], "supersededBy": row["superseded_by"]}
            for row in superseded
        ],
        "operation": _operation_view(db, leases.operation(db, task.fence)) if task.fence else None,
        "staleEvidenceIds": db.values("SELECT id FROM evidence WHERE task_id = ? AND stale", task.id),
        "verdicts": verdicts.of_task(db, task.id),
        "reconciliation": reconciling.view(db, task.id),
        **runs.view(db, task.id),
    }


def view(db: Reader, task: Task) -> TaskView:
    scope, given = scopes.get(db, task.scope_id), records.input_of(db, task)
    flow, _, flow_version = task.flow.partition("/")
    return {
        "taskId": task.id,
        "tenant": scope.tenant,
        "scope": scope.name,
        "principal": name_of(db, task.principal_id),
        "title": task.title,
        "phase": task.phase,
        "private": task.reader_id != EVERYONE,
        "flow": flow,
        "flowVersion": int(flow_version),
        "revision": task.revision,
        "tool": task.tool,
        "skill": runs.skill_of(db, task.id) if task.flow == Flow.RUN else None,
        "inputRevisionId": task.input_revision_id,
        "input": _shown_input(db, given),
        "inputSha256": given.sha256,
        "inputSize": given.size,
        "pendingInputs": [inputs.view(pending) for pending in inputs.of_task(db, task.id)],
        "cancelRequested": task.cancel_requested_at is not None,
        "evidenceId": task.evidence_id,
        "error": jsontext.decode(task.error) if task.error else None,
        **assignments.view(db, task.id),
        "createdAt": rfc3339(task.created_at),
        "updatedAt": rfc3339(task.updated_at),
    }


def _shown_input(db: Reader, given: blobs.Blob) -> Raw | None:
    """A large input is read on its own, so that a page stays small. So is a damaged one, which fails no page."""
    with suppress(HubError):
        return Raw(blobs.read(db.folder, given)) if given.inline else None
    return None


def _operation_view(db: Reader, operation: Operation) -> OperationView:
    return {
        "operationId": operation.id,
        "fence": operation.fence,
        "providerRevisionId": operation.revision_id,
        "worker": operation.worker_id and name_of(db, operation.worker_id),
        "leasedAt": rfc3339(operation.leased_at),
        "dispatchedAt": rfc3339(operation.dispatched_at),
        "endedAt": rfc3339(operation.ended_at),
    }
