"""Executes orders and reports on them. It sees a desk and an executor, never the database or the vault."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol

import structlog
import trio
from attrs import define, field, frozen

from actors.bodies import work_on
from actors.executor import Exchange, Executor, Target
from actors.upstream.masking import mask
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import JsonObject, Raw
from store.outcomes import Answered, Lost, Outcome, Question, Refused
from store.profiles import Profile
from store.runs.orders import RunOrder
from store.tasks.leases import Order

_CANCEL_NOTICE_SECONDS = 5
_TOO_SLOW = {
    Order: "The upstream did not answer within its profile's timeout, or `upstream_call_seconds`.",
    RunOrder: "It did not end within its runner's timeout.",
}

log = structlog.get_logger()


@frozen
class Release:
    """What only the holder of a live lease is given."""

    arguments: bytes
    secret: str | None = field(repr=False)


class Desk(Protocol):
    """All that a worker may ask of the hub about an order that it has claimed."""

    async def release(self, order: Order) -> Release: ...

    async def intent(self, order: Order) -> None:
        """Returns once the intent is durable. After a HubError, nothing may be sent."""

    def progress(self, order: Order, progress: JsonObject) -> None: ...

    async def ask(self, order: Order, question: Question) -> Mapping[str, JsonObject]:
        """The owner's answer to each of the upstream's requests."""

    async def report(self, order: Order | RunOrder, outcome: Outcome) -> None:
        """Raises FENCING_STALE if the report came too late to count."""


@define(eq=False)
class Attempt:
    """One try at one order. Its holder may stop it; the worker stops it at the profile's timeout."""

    scope: trio.CancelScope = field(factory=trio.CancelScope)
    stopped_by: HubError | None = None
    secrets: tuple[str, ...] = field(default=(), repr=False)
    exchange: Exchange | None = None
    sent: bool = False

    def stop(self, cause: HubError) -> None:
        self.stopped_by = self.stopped_by or cause
        self.scope.cancel()


class Performer(Protocol):
    async def perform(self, order: RunOrder, attempt: Attempt) -> Outcome:
        """See a run through. It sets the attempt's deadline, and marks it as sent when the harness starts."""


class Worker:
    def __init__(
        self,
        desk: Desk,
        executor: Executor,
        performer: Performer,
        profile_of: Callable[[Order], Profile],
        call_seconds: float,
        late_answer_seconds: float,
    ) -> None:
        self._desk = desk
        self._executor = executor
        self._performer = performer
        self._profile_of = profile_of
        self._call_seconds = call_seconds
        self._late_answer_seconds = late_answer_seconds
        self._last_used: dict[tuple[str, str], tuple[str, Target]] = {}
        self._lingering: trio.Nursery

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        async with trio.open_nursery() as self._lingering:
            task_status.started()
            await trio.sleep_forever()

    def standing_by(self, provider_id: str, caller_id: str) -> str | None:
        """The provider's revision that this caller could call with no process to start and no handshake."""
        last = self._last_used.get((provider_id, caller_id))
        return last[0] if last and self._executor.ready(last[1]) else None

    async def perform(self, order: Order | RunOrder, attempt: Attempt) -> None:
        try:
            await self._report(order, attempt, await self._execute(order, attempt))
            if (
                attempt.scope.cancelled_caught
                and attempt.sent
                and attempt.exchange
                and isinstance(order, Order)
            ):
                self._lingering.start_soon(self._await_late_answer, order, attempt, attempt.exchange)
                attempt.exchange = None
        finally:
            if attempt.exchange:
                attempt.exchange.close()

    async def _report(self, order: Order | RunOrder, attempt: Attempt, outcome: Outcome) -> None:
        size = len(outcome.result) if attempt.secrets and isinstance(outcome, Answered) else 0
        try:
            await self._desk.report(order, await work_on(size, mask, outcome, attempt.secrets))
        except HubError as refusal:
            log.warning("report refused", task=order.task_id, code=refusal.code)

    async def _execute(self, order: Order | RunOrder, attempt: Attempt) -> Outcome:
        try:
            with attempt.scope:
                if isinstance(order, Order):
                    return await self._call(order, attempt)
                return await self._performer.perform(order, attempt)
            cause = attempt.stopped_by or HubError(Code.UPSTREAM_TIMEOUT, _TOO_SLOW[type(order)])
        except HubError as error:
            cause = error
        except Exception:
            log.exception("operation failed", task=order.task_id)
            cause = HubError(Code.INTERNAL_ERROR, "The worker failed. Its log has the cause.")
        return Lost(cause) if attempt.sent else Refused(cause)

    async def _call(self, order: Order, attempt: Attempt) -> Outcome:
        profile = self._profile_of(order)
        attempt.scope.deadline = trio.current_time() + (profile.timeout or self._call_seconds)
        release = await self._desk.release(order)
        attempt.secrets = (release.secret,) if release.secret else ()
        target = Target(order.provider_id, profile, order.caller_id, release.secret, order.allow_plain_http)
        exchange = attempt.exchange = await self._executor.open(target)
        self._last_used[order.provider_id, order.caller_id] = order.revision_id, target
        if not order.dispatched:
            await self._desk.intent(order)
        await trio.lowlevel.checkpoint_if_cancelled()
        attempt.sent = True
        await exchange.send(
            order.method, _params(order, release.arguments), partial(self._desk.progress, order)
        )
        while isinstance(heard := await exchange.receive(), Question):
            await exchange.answer(await self._desk.ask(order, mask(heard, attempt.secrets)))
        return heard

    async def _await_late_answer(self, order: Order, attempt: Attempt, exchange: Exchange) -> None:
        """Tell the upstream to stop. If it answers a write all the same, that settles the unknown."""
        try:
            with trio.move_on_after(_CANCEL_NOTICE_SECONDS):
                await exchange.cancel()
            with trio.move_on_after(self._late_answer_seconds if order.writes else 0):
                if isinstance(heard := await exchange.receive(), Answered):
                    await self._report(order, attempt, heard)
        except Exception:
            log.exception("late answer lost", task=order.task_id)
        finally:
            exchange.close()


def _params(order: Order, arguments: bytes) -> JsonObject:
    reads = order.method == "resources/read"
    params = dict(jsontext.decode(arguments)) if reads else {"name": order.tool, "arguments": Raw(arguments)}
    return params | {"_meta": {"traceparent": order.traceparent}} if order.traceparent else params
