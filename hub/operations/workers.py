"""Managing workers on other machines, and the worker protocol as they speak it."""

from typing import Annotated, TypeAlias, TypedDict

import msgspec
import trio
from attrs import Factory, evolve, field, frozen
from msgspec import Meta

from hub.operations.context import Context, InScope
from hub.operations.replies import replayed
from store import shapes
from store.database import Transaction
from store.errors import Code, HubError, not_found
from store.identity import scopes, tokens
from store.identity.callers import Caller
from store.identity.roles import TokenKind
from store.jsontext import Json, JsonObject, Raw
from store.outcomes import Answered, Lost, Outcome, Question, Refused
from store.runs.orders import RunOrder
from store.shapes import Name
from store.signals import Lane
from store.tasks import leases, questions, workers
from store.tasks.leases import Order, RemoteClaimant
from store.tasks.workers import AddedWorker, Renewed, RevokedWorker, WorkerView

Fence: TypeAlias = Annotated[int, Meta(ge=1, lt=2**63 - 1)]
PollMs: TypeAlias = Annotated[int, Meta(ge=0, le=30_000)]


@frozen
class NamedWorker:
    name: Name
    scope: Name | None = None


@frozen
class Claim:
    wait_ms: PollMs = 0
    skip: tuple[str, ...] = ()  # providers that already have their share of the worker
    runs: bool = False  # in place of calls


@frozen
class Held:
    fence: Fence
    progress: JsonObject | None = None


@frozen
class Renewal:
    leases: tuple[Held, ...] = ()
    draining: bool = False


@frozen
class Leased:
    fence: Fence


@frozen
class Asking:
    fence: Fence
    requests: dict[str, JsonObject]


@frozen
class Awaiting:
    fence: Fence
    pending_input_ids: tuple[str, ...]
    wait_ms: PollMs = 0


@frozen
class Failure:
    code: Code
    message: str
    details: JsonObject = Factory(dict)
    sent: bool = True


@frozen
class Report:
    fence: Fence
    result: bytes | None = field(default=None, repr=False)
    sanitized: bool = False
    failure: Failure | None = None


class Claimed(TypedDict):
    order: Annotated[Json, Order | RunOrder | None]
    leaseMs: int


class Release(TypedDict):
    arguments: Raw
    secret: str | None


class Asked(TypedDict):
    pendingInputIds: list[str]


class Answers(TypedDict):
    """One for each pending input, in their order, once none is open."""

    responses: list[JsonObject] | None


class Acknowledgement(TypedDict):
    """The step is committed."""


async def add_worker(context: Context, request: NamedWorker) -> AddedWorker:
    token = tokens.mint(TokenKind.WORKER)
    reply = await context.write(workers.add, request.name, token)
    return reply if replayed(reply) else reply | {"token": token}


async def revoke_worker(context: Context, request: NamedWorker) -> RevokedWorker:
    reply = await context.write(workers.revoke, request.name)
    context.hub.remote_queue.wake()  # so that its long poll is refused at once
    return reply


async def list_workers(context: Context, _: InScope) -> list[WorkerView]:
    return workers.listed(
        context.db, context.caller, context.hub.clock(), context.hub.settings.worker_silence
    )


async def claim(context: Context, request: Claim) -> Claimed:
    """A long poll for one order. It is also a heartbeat."""
    hub, caller, life = context.hub, context.caller, context.hub.settings.lease_life
    workers.require_worker(caller)
    if workers.heartbeat_is_due(hub.db, caller, hub.clock()):
        await evolve(context, attempt=None).write(workers.renew, (), life, draining=False)
    order = None
    with trio.move_on_after(request.wait_ms / 1000):
        while order is None:
            order = await _claim_next(context, request)
    return {"order": shapes.dump(order), "leaseMs": life}


async def renew(context: Context, request: Renewal) -> Renewed:
    workers.require_worker(context.caller)
    fences = [held.fence for held in request.leases]
    reply = await context.write(workers.renew, fences, context.hub.settings.lease_life, request.draining)
    for held in request.leases:
        if held.progress and str(held.fence) not in reply["stop"]:
            context.hub.desk.progress(_order(context, held.fence), held.progress)
    return reply


async def release(context: Context, request: Leased) -> Release:
    order = _order(context, request.fence)
    leases.live(context.db, order.fence, context.hub.clock())
    released = await context.hub.desk.release(order)
    return {"arguments": Raw(released.arguments), "secret": released.secret}


async def intent(context: Context, request: Leased) -> Acknowledgement:
    await context.hub.desk.intent(_order(context, request.fence))
    return {}


async def ask(context: Context, request: Asking) -> Asked:
    hub, order = context.hub, _order(context, request.fence)
    requests = (await hub.desk.masked(order, Question(request.requests))).requests

    def pose(tx: Transaction, _: Caller) -> Asked:
        return {"pendingInputIds": questions.pose(tx, order.fence, requests, hub.settings.input_life)}

    return await context.write(pose)


async def answers(context: Context, request: Awaiting) -> Answers:
    """A long poll for the answers to what was asked."""
    order, responses = _order(context, request.fence), None
    with trio.move_on_after(request.wait_ms / 1000):
        responses = await context.hub.desk.answers(order, list(dict.fromkeys(request.pending_input_ids)))
    return {"responses": responses}


async def report(context: Context, request: Report) -> Acknowledgement:
    await context.hub.desk.report(held_order(context, request.fence), _outcome(request))
    return {}


async def _claim_next(context: Context, request: Claim) -> Order | RunOrder | None:
    hub, caller = context.hub, context.caller

    def wanted(lane: Lane) -> bool:
        return (
            caller.name in lane.workers
            and lane.runs == request.runs
            and lane.provider_id not in request.skip
            and scopes.get(hub.db, lane.scope_id).tenant_id == caller.tenant_id
            and not leases.is_taken(hub.db, lane)
        )

    context.current_caller()  # it may have been revoked while it waited
    if (queued := await hub.remote_queue.take(wanted)) is None:
        return None
    try:
        claimant = RemoteClaimant(caller.id, caller.name, hub.settings.lease_life)
        return await hub.writer.submit(leases.claim, queued.task_id, remote=claimant)
    except HubError:
        hub.remote_queue.put(queued)
        raise


def _order(context: Context, fence: int) -> Order:
    if isinstance(order := held_order(context, fence), Order):
        return order
    raise not_found("such call")


def held_order(context: Context, fence: int) -> Order | RunOrder:
    return leases.order_of(context.db, workers.held_by(context.db, context.caller, fence))


def _outcome(request: Report) -> Outcome:
    if failure := request.failure:
        error = HubError(failure.code, failure.message, **failure.details)
        return Lost(error) if failure.sent else Refused(error)
    try:
        msgspec.json.decode(request.result or b"", type=dict[str, Raw])
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise HubError(
            Code.INVALID_PAYLOAD, "A report holds a failure, or a result that is a JSON object."
        ) from None
    return Answered(request.result or b"", request.sanitized)
