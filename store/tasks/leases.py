"""From a queued task to the intent to send it: permission, binding, lease and fence."""

from attrs import frozen

from store.blobs import Blob
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.hooks import plans
from store.identity import callers, scopes
from store.ids import new_id
from store.jsontext import Json
from store.providers import catalog, pinned
from store.providers.pinned import Provider, Tool
from store.runs import orders
from store.runs import records as runs
from store.runs.orders import RunOrder
from store.signals import Due, Lane, Queued
from store.tasks import executions, records
from store.tasks.records import Flow, Phase, Task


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
    name: str  # in the catalog
    tool: str  # as the upstream calls it
    writes: bool
    arguments: Blob
    dispatched: bool  # whether the intent is already committed
    method: str = pinned.CALL_TOOL
    traceparent: str | None = None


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

    def has_lapsed(self, now: int) -> bool:
        return self.ended_at is None and self.lease_expires_at is not None and self.lease_expires_at <= now


@frozen
class RemoteClaimant:
    id: str
    name: str
    lease_life: int


def lane_of(provider: Provider, principal_id: str) -> Lane:
    declared = provider.declaration
    return Lane(provider.scope_id, provider.id, principal_id, declared.exclusive, declared.workers)


def offer(tx: Transaction, task: Task, provider: Provider) -> None:
    """Wake whoever can run a queued task."""
    tx.signal(Queued(task.id, lane_of(provider, task.principal_id)))


def requeue(tx: Transaction, task: Task, **facts: Json) -> None:
    """Put a task that has sent nothing back in its queue."""
    records.move(tx, task, Phase.QUEUED, **facts)
    offer_queued(tx, task)


def offer_queued(tx: Transaction, task: Task) -> None:
    """Offer a task of any flow, from its rows alone."""
    if task.flow == Flow.RUN:
        tx.signal(Queued(task.id, orders.lane_of(tx, task)))
    else:
        offer(tx, task, provider_of(tx, task))


def provider_of(db: Reader, task: Task) -> Provider:
    """The latest approved revision of the provider that the task calls."""
    return pinned.provider(db, db.value("SELECT revision_id FROM assets WHERE id = ?", task.provider_id))


def claim(
    tx: Transaction, task_id: str, standing_by: str | None = None, remote: RemoteClaimant | None = None
) -> Order | RunOrder | None:
    """Lease a task if it is still queued and still allowed.

    `standing_by` is the revision that the worker can call at once. For that one, the intent shares this commit.
    """
    task = records.get(tx, task_id)
    if task.phase != Phase.QUEUED:
        return None
    try:
        if task.flow == Flow.RUN:
            orders.require_startable(tx, task)
            leased = _lease(tx, task, runs.get(tx, task.id).revision_id, False, remote)
            return orders.order(tx, task, *leased)
        tool = bound_tool(tx, task)
    except HubError as error:
        records.move(tx, task, Phase.FAILED, error=error)
        return None
    provider = tool.provider
    if not _may_serve(provider, remote) or (remote and is_taken(tx, lane_of(provider, task.principal_id))):
        offer(tx, task, provider)
        return None
    arguments = records.input_of(tx, task)
    return grant(tx, task, tool, arguments, dispatch=standing_by == provider.revision_id, remote=remote)


def bound_tool(tx: Transaction, task: Task) -> Tool:
    """The running tool, provided that it is still what the task was admitted for and may still be called."""
    tool = catalog.running(tx, scopes.get(tx, task.scope_id).tenant_id).get(task.tool or "")
    if tool is None or tool.provider.id != task.provider_id or tool.digest != task.tool_digest:
        message = f"{task.tool} was disabled or changed before this task started. Nothing was sent."
        raise HubError(Code.SOURCE_NOT_APPROVED, message)
    role = callers.role_of(tx, task.principal_id, task.scope_id)
    if not catalog.is_open_to(tool, callers.name_of(tx, task.principal_id), role):
        raise HubError(
            Code.FORBIDDEN_ACTION, f"The task's owner may no longer call {tool.name}. Nothing was sent."
        )
    if executions.needs_review(tool):
        executions.require_approved(tx, task, tx.now)
    if task.flow != Flow.RECONCILE:
        require_unfrozen(tx, tool.provider)
    return tool


def require_unfrozen(db: Reader, provider: Provider) -> None:
    if provider.declaration.exclusive and _any_task(db, provider.scope_id, provider.id, Phase.UNKNOWN):
        message = f"{provider.name} is frozen until a write with an unknown outcome is reconciled. Nothing was sent."
        raise HubError(Code.RESOURCE_BUSY, message)


def is_taken(db: Reader, lane: Lane) -> bool:
    """Whether the lane's provider is exclusive, and its one lease is out."""
    return lane.exclusive and any(
        _any_task(db, lane.scope_id, lane.provider_id, phase)
        for phase in (Phase.RUNNING, Phase.WAITING_INPUT)
    )


def grant(
    tx: Transaction,
    task: Task,
    tool: Tool,
    arguments: Blob,
    *,
    dispatch: bool,
    remote: RemoteClaimant | None = None,
) -> Order:
    # Hooks judge between the lease and the intent.
    dispatch = dispatch and not plans.of(tx, tool.provider.revision_id, tool.name).before
    operation_id, fence = _lease(tx, task, tool.provider.revision_id, dispatch, remote)
    return _order(task, operation_id, fence, tool, arguments, dispatch)


def _lease(
    tx: Transaction, task: Task, revision_id: str, dispatch: bool, remote: RemoteClaimant | None
) -> tuple[str, int]:
    operation_id = new_id("op", tx.now)
    fence = tx.insert(
        "operations",
        id=operation_id,
        task_id=task.id,
        revision_id=revision_id,
        worker_id=remote.id if remote else None,
        leased_at=tx.now,
        lease_expires_at=tx.now + remote.lease_life if remote else None,
        dispatched_at=tx.now if dispatch else None,
    )
    if remote:
        tx.signal(Due(tx.now + remote.lease_life))
    records.move(tx, task, Phase.RUNNING, fence=fence, operationId=operation_id, dispatched=dispatch)
    return operation_id, fence


def order_of(db: Reader, held: Operation) -> Order | RunOrder:
    task = records.get(db, held.task_id)
    if task.flow == Flow.RUN:
        return orders.order(db, task, held.id, held.fence)
    tool = plans.of(db, held.revision_id, task.tool or "").tool
    return _order(task, held.id, held.fence, tool, records.input_of(db, task), held.dispatched_at is not None)


def intend(tx: Transaction, fence: int) -> None:
    """Record that the request is about to be sent. Whatever this refuses is never sent."""
    held = live(tx, fence, tx.now)
    task = records.get(tx, held.task_id)
    if bound_tool(tx, task).provider.revision_id != held.revision_id:
        raise HubError(
            Code.SOURCE_NOT_APPROVED, f"{task.tool} was replaced as this task started. Call it again."
        )
    mark_dispatched(tx, task, held)


def mark_dispatched(tx: Transaction, task: Task, held: Operation) -> None:
    if held.dispatched_at is None:
        tx.run("UPDATE operations SET dispatched_at = ? WHERE fence = ?", tx.now, held.fence)
        records.announce(tx, task, "operation.dispatched", fence=held.fence, operationId=held.id)


def end(tx: Transaction, held: Operation, *, lost: bool = False) -> None:
    tx.run("UPDATE operations SET ended_at = ?, lease_lost = ? WHERE fence = ?", tx.now, lost, held.fence)


def operation(db: Reader, fence: int) -> Operation:
    [found] = db.records(Operation, "SELECT * FROM operations WHERE fence = ?", fence)
    return found


def of_task(db: Reader, task: Task) -> Operation | None:
    """The task's operation that has not ended, if there is one."""
    return db.record(Operation, "SELECT * FROM operations WHERE fence = ? AND ended_at IS NULL", task.fence)


def live(db: Reader, fence: int, now: int) -> Operation:
    held = operation(db, fence)
    if held.ended_at is not None:
        raise stale(fence)
    if held.has_lapsed(now):
        raise expired()
    return held


def stale(fence: int) -> HubError:
    return HubError(Code.FENCING_STALE, "This lease has ended. Drop the operation.", fence=fence)


def expired() -> HubError:
    return HubError(Code.LEASE_EXPIRED, "Its worker's lease ran out.")


def _may_serve(provider: Provider, remote: RemoteClaimant | None) -> bool:
    named = provider.declaration.workers
    return remote.name in named if remote else not named


def _any_task(db: Reader, scope_id: str, provider_id: str, phase: Phase) -> bool:
    return bool(
        db.value(
            "SELECT 1 FROM tasks LEFT JOIN operations USING (fence) WHERE phase <> 'delivered' AND phase = ? "
            "AND scope_id = ? AND provider_id = ? AND (phase = 'unknown' OR ended_at IS NULL)",
            phase,
            scope_id,
            provider_id,
        )
    )


def _order(task: Task, operation_id: str, fence: int, tool: Tool, arguments: Blob, dispatched: bool) -> Order:
    provider = tool.provider
    return Order(
        task_id=task.id,
        operation_id=operation_id,
        fence=fence,
        caller_id=task.principal_id,
        provider_id=provider.id,
        revision_id=provider.revision_id,
        profile=provider.profile,
        profile_digest=provider.profile_digest,
        allow_plain_http=provider.declaration.allow_plain_http,
        name=tool.name,
        tool=tool.definition["name"],
        writes=tool.writes,
        arguments=arguments,
        dispatched=dispatched,
        method=tool.method,
        traceparent=task.traceparent,
    )
