"""The task record, and the only two ways that it changes phase: being created and being moved."""

from enum import StrEnum
from typing import NamedTuple

from store import blobs, jsontext, outbox
from store.blobs import Blob
from store.database import Reader, Transaction
from store.errors import HubError, not_found
from store.identity.callers import Caller
from store.ids import new_id
from store.jsontext import Json
from store.providers.pinned import Provider, Tool
from store.runs import endings
from store.runs import records as runs
from store.signals import Stopped


class Phase(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING_REVIEW = "waiting-review"
    WAITING_INPUT = "waiting-input"
    DELIVERED = "delivered"
    FAILED = "failed"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"


UNDER_WAY = frozenset({Phase.QUEUED, Phase.RUNNING})
ENDED = frozenset({Phase.DELIVERED, Phase.FAILED, Phase.CANCELLED, Phase.UNKNOWN})
SETTLED = ENDED - {Phase.UNKNOWN}


class Flow(StrEnum):
    """What a task does, with the version of the rules that it follows."""

    TOOL_CALL = "tool-call/1"
    EXECUTION = "governed-execution/1"
    RECONCILE = "reconcile-check/1"
    CHANGE_SET = "change-set/1"
    RUN = "skill-run/1"


class Task(NamedTuple):
    """A row of `tasks`. A tuple, because a call builds several and a frozen class this wide is slow to build."""

    id: str
    scope_id: str
    principal_id: str
    reader_id: str
    flow: str
    title: str
    phase: str
    input_revision_id: str
    input_sha256: str
    created_at: int
    updated_at: int
    revision: int = 1
    provider_id: str | None = None
    tool: str | None = None
    tool_digest: str | None = None
    writes: bool = False
    args_digest: str | None = None
    fence: int | None = None
    evidence_id: str | None = None
    error: bytes | None = None
    cancel_requested_at: int | None = None
    answer_owed: bool = False
    left_at: int | None = None
    traceparent: str | None = None

    @property
    def subject(self) -> str:
        """What those who may not read the task know it by. A private call's title stays private."""
        return self.tool or self.title


_INSERT = f"INSERT INTO tasks ({', '.join(Task._fields)}) VALUES ({', '.join('?' * len(Task._fields))})"


def create(
    tx: Transaction,
    principal_id: str,
    scope_id: str,
    reader_id: str,
    flow: Flow,
    title: str,
    phase: Phase,
    given: Blob,
    tool: Tool | None = None,
    args_digest: str | None = None,
    traceparent: str | None = None,
) -> Task:
    task = Task(
        id=new_id("tsk", tx.now),
        scope_id=scope_id,
        principal_id=principal_id,
        reader_id=reader_id,
        flow=flow.value,
        title=title,
        phase=phase.value,
        input_revision_id=new_id("inr", tx.now),
        input_sha256=given.sha256,
        created_at=tx.now,
        updated_at=tx.now,
        provider_id=tool.provider.id if tool else None,
        tool=tool.name if tool else None,
        tool_digest=tool.digest if tool else None,
        writes=tool.writes if tool else flow is Flow.RUN,
        args_digest=args_digest,
        traceparent=traceparent,
        answer_owed=bool(tool and tool.writes) and flow is Flow.TOOL_CALL,
    )
    blobs.hold(tx, given, task.id)
    tx.run(_INSERT, *task)
    announce(tx, task, "task.accepted", given.sha256, tool=task.tool)
    if phase not in UNDER_WAY:
        announce(tx, task, f"task.{phase}")
    return task


def move(
    tx: Transaction,
    task: Task,
    phase: Phase,
    body_sha256: str | None = None,
    *,
    error: HubError | None = None,
    **facts: Json,
) -> None:
    """Change the phase and say so. The facts `fence` and `evidenceId` are also kept on the task."""
    error_json = error and jsontext.encode(error.to_json())
    tx.run(
        "UPDATE tasks SET phase = ?, error = ?, fence = coalesce(?, fence), evidence_id = ?, "
        "updated_at = ?, revision = revision + 1 WHERE id = ?",
        phase.value,
        error_json,
        facts.get("fence"),
        facts.get("evidenceId"),
        tx.now,
        task.id,
    )
    if error and error_json:
        details = blobs.prepare(tx.folder, error_json)
        blobs.hold(tx, details, task.id)
        body_sha256, facts["code"] = details.sha256, error.shown_code
    announce(tx, task, f"task.{phase}", body_sha256, **facts)
    if phase not in UNDER_WAY:
        tx.signal(Stopped(task.id))
        if task.flow == Flow.RUN:
            endings.announce(tx, get(tx, task.id))


def announce(
    tx: Transaction, task: Task, event_type: str, body_sha256: str | None = None, **facts: Json
) -> None:
    """An event that exactly the task's readers see."""
    outbox.append(tx, event_type, task.scope_id, task.reader_id, task.id, body_sha256, **facts)


def get(db: Reader, task_id: str) -> Task:
    task = db.record(Task, "SELECT * FROM tasks WHERE id = ?", task_id)
    if task is None:
        raise not_found("such task")
    return task


def input_of(db: Reader, task: Task) -> Blob:
    return blobs.find(db, task.input_sha256, task.id)


def phase_of(db: Reader, task_id: str) -> str:
    return str(db.value("SELECT phase FROM tasks WHERE id = ?", task_id))


def reader_with(task: Task, provider: Provider) -> str:
    """Who may read what the task gets from this revision of its provider."""
    return task.principal_id if provider.private else task.reader_id


def readable(db: Reader, caller: Caller, task_id: str) -> Task:
    task = get(db, task_id)
    require_readable(db, caller, task)
    return task


def require_readable(db: Reader, caller: Caller, task: Task) -> None:
    """A run reads nothing but its own calls."""
    if caller.reads(task.scope_id, task.reader_id):
        return
    if caller.run is None or runs.parent_of(db, task.id) != caller.run.task_id:
        raise not_found("such task")
