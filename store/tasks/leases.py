"""From a queued task to the intent to send it: permission, binding, lease and fence."""

from attrs import frozen

from store import blobs
from store.blobs import Blob
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity import callers, scopes
from store.ids import new_id
from store.jsontext import Json
from store.providers import catalog, pinned
from store.providers.pinned import Provider, Tool
from store.signals import Lane, Queued
from store.tasks import records
from store.tasks.records import Phase, Task


@frozen
class Order:
    """All that a worker learns about the operation that it holds the lease on."""

    task_id: str
    operation_id: str
    fence: int
    caller_id: str
    provider_id: str
    revision_id: str
    profile: str
    profile_digest: str
    allow_plain_http: bool
    tool: str  # by the upstream's own name
    writes: bool
    arguments: Blob
    dispatched: bool  # whether the intent is already committed


@frozen
class Operation:
    fence: int
    id: str
    task_id: str
    revision_id: str
    worker_id: str | None
    leased_at: int
    lease_expires_at: int | None
    dispatched_at: int | None
    ended_at: int | None
    lease_lost: bool


def lane_of(provider: Provider, principal_id: str) -> Lane:
    return Lane(provider.scope_id, provider.id, principal_id, provider.declaration.exclusive)


def offer(tx: Transaction, task: Task, provider: Provider) -> None:
    """Wake whoever can run a queued task."""
    tx.signal(Queued(task.id, lane_of(provider, task.principal_id)))


def requeue(tx: Transaction, task: Task, **facts: Json) -> None:
    """Put a task that has sent nothing back in its queue."""
    records.move(tx, task, Phase.QUEUED, **facts)
    offer(tx, task, provider_of(tx, task))


def provider_of(db: Reader, task: Task) -> Provider:
    """The latest approved revision of the provider that the task calls."""
    return pinned.provider(db, db.value("SELECT revision_id FROM assets WHERE id = ?", task.provider_id))


def claim(tx: Transaction, task_id: str, standing_by: str | None) -> Order | None:
    """Lease a task if it is still queued and still allowed.

    `standing_by` is the revision that the worker is ready to call at once. For that one, the intent shares this commit.
    """
    task = records.get(tx, task_id)
    if task.phase != Phase.QUEUED:
        return None
    try:
        tool = bound_tool(tx, task)
    except HubError as error:
        records.move(tx, task, Phase.FAILED, error=error)
        return None
    arguments = blobs.find(tx, task.input_sha256)
    return grant(tx, task, tool, arguments, dispatch=standing_by == tool.provider.revision_id)


def bound_tool(db: Reader, task: Task) -> Tool:
    """The running tool, provided that it is still what the task was admitted for and its owner may call it."""
    tool = catalog.running(db, scopes.get(db, task.scope_id).tenant_id).get(task.tool or "")
    if tool is None or tool.provider.id != task.provider_id or tool.digest != task.tool_digest:
        message = f"{task.tool} was disabled or changed before this task started. Nothing was sent."
        raise HubError(Code.SOURCE_NOT_APPROVED, message)
    role = callers.role_of(db, task.principal_id, task.scope_id)
    if not catalog.is_open_to(tool, callers.name_of(db, task.principal_id), role):
        raise HubError(
            Code.FORBIDDEN_ACTION, f"The task's owner may no longer call {tool.name}. Nothing was sent."
        )
    return tool


def grant(tx: Transaction, task: Task, tool: Tool, arguments: Blob, *, dispatch: bool) -> Order:
    provider, operation_id = tool.provider, new_id("op", tx.now)
    fence = tx.insert(
        "operations",
        id=operation_id,
        task_id=task.id,
        revision_id=provider.revision_id,
        leased_at=tx.now,
        dispatched_at=tx.now if dispatch else None,
    )
    records.move(tx, task, Phase.RUNNING, fence=fence, operationId=operation_id, dispatched=dispatch)
    return Order(
        task.id,
        operation_id,
        fence,
        task.principal_id,
        provider.id,
        provider.revision_id,
        provider.profile,
        provider.profile_digest,
        provider.declaration.allow_plain_http,
        tool.definition["name"],
        tool.writes,
        arguments,
        dispatch,
    )


def intend(tx: Transaction, fence: int) -> None:
    """Record that the request is about to be sent. Whatever this refuses is never sent."""
    held = live(tx, fence)
    task = records.get(tx, held.task_id)
    if bound_tool(tx, task).provider.revision_id != held.revision_id:
        raise HubError(
            Code.SOURCE_NOT_APPROVED, f"{task.tool} was replaced as this task started. Call it again."
        )
    if tx.run(
        "UPDATE operations SET dispatched_at = ? WHERE fence = ? AND dispatched_at IS NULL", tx.now, fence
    ):
        records.announce(tx, task, "operation.dispatched", fence=fence, operationId=held.id)


def operation(db: Reader, fence: int) -> Operation:
    [found] = db.records(Operation, "SELECT * FROM operations WHERE fence = ?", fence)
    return found


def live(db: Reader, fence: int) -> Operation:
    held = operation(db, fence)
    if held.ended_at is not None:
        raise HubError(Code.FENCING_STALE, "This lease has ended. Drop the operation.", fence=fence)
    return held
