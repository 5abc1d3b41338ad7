"""The hub's side of the worker protocol: the one chain that every operation passes."""

from collections.abc import Mapping, Sequence

import structlog
import trio

from actors import bodies
from actors.credentials.supply import Credentials
from actors.runs.desk import HubRunDesk
from actors.tasks.guard import Guard
from actors.tasks.progress import Progress
from actors.tasks.worker import Release
from actors.upstream import patterns
from actors.upstream.drift import DriftWatch
from actors.upstream.masking import Said
from actors.waits import Waits
from actors.writer import Writer
from store.database import Reader
from store.errors import Code, HubError
from store.hooks import gates
from store.identity import policy
from store.jsontext import JsonObject
from store.outcomes import Answered, Lost, Outcome, Question, Refused
from store.providers import pinned
from store.runs.orders import RunOrder
from store.signals import Resumed
from store.tasks import inputs, leases, questions, settlement
from store.tasks.leases import Order

_REPORT_RETRY_SECONDS = 1

log = structlog.get_logger()


class HubDesk:
    def __init__(
        self,
        writer: Writer,
        db: Reader,
        credentials: Credentials,
        drift: DriftWatch,
        guard: Guard,
        progress: Progress,
        input_life: int,
    ) -> None:
        self._writer = writer
        self._db = db
        self._credentials = credentials
        self._drift = drift
        self._guard = guard
        self._progress = progress
        self._input_life = input_life
        self._resumed = Waits()
        self.runs = HubRunDesk(writer, db, input_life)
        writer.listen(Resumed, lambda resumed: self._resumed.wake(resumed.task_id))

    async def release(self, order: Order) -> Release:
        provider = pinned.provider(self._db, order.revision_id)
        secret = await self._credentials.secret_for(provider, order.caller_id)
        self._drift.used(order.provider_id, order.caller_id)
        return Release(await bodies.read(self._db.folder, order.arguments), secret)

    async def intent(self, order: Order) -> None:
        await self._guard.intend(order)

    def progress(self, order: Order, progress: JsonObject) -> None:
        masks = self._masks(order)
        self._progress.tell(order.task_id, patterns.mask_progress(progress, masks) if masks else progress)

    async def ask(self, order: Order, question: Question) -> Mapping[str, JsonObject]:
        requests = (await self.masked(order, question)).requests
        pending_ids = await self._writer.submit(questions.pose, order.fence, requests, self._input_life)
        return dict(zip(requests, await self.answers(order, pending_ids), strict=True))

    async def answers(self, order: Order, pending_ids: Sequence[str]) -> list[JsonObject]:
        """Waits until none of these pending inputs is open."""
        while (responses := inputs.responses(self._db, order.task_id, pending_ids)) is None:
            await self._resumed.until_woken(order.task_id)
        return responses

    async def masked(self, order: Order, said: Said) -> Said:
        """Without what the scope's patterns match."""
        masks = self._masks(order)
        return await trio.to_thread.run_sync(patterns.mask, said, masks) if masks else said

    async def report(self, order: Order | RunOrder, outcome: Outcome) -> None:
        """An outcome exists nowhere else, so it is offered again until the disk takes it."""
        while True:
            try:
                if await (
                    self._settle(order, outcome)
                    if isinstance(order, Order)
                    else self.runs.settle(order, outcome)
                ):
                    return
                raise leases.stale(order.fence)
            except HubError as error:
                if error.code is not Code.STORE_UNAVAILABLE:
                    raise
            await trio.sleep(_REPORT_RETRY_SECONDS)

    async def _settle(self, order: Order, outcome: Outcome) -> bool:
        if isinstance(outcome, Answered):
            try:
                return await self._guard.report(order, await self.masked(order, outcome))
            except Exception as error:
                if isinstance(error, HubError) and error.code is Code.STORE_UNAVAILABLE:
                    raise
                # The embedded worker's lease never runs out, so nothing else would end the task.
                log.exception("answer lost", task=order.task_id)
                outcome = Lost(HubError(Code.INTERNAL_ERROR, "The hub could not keep the answer."))
        outcome = await self.masked(order, outcome)
        if isinstance(outcome, Refused) and outcome.error.code is Code.SOURCE_LOGIN_EXPIRED:
            self._credentials.rejected(pinned.provider(self._db, order.revision_id), order.caller_id)
        counted = await self._writer.submit(settlement.report, order.fence, outcome, self._input_life)
        return counted or gates.is_settled(outcome)

    def _masks(self, order: Order) -> tuple[str, ...]:
        return policy.of(self._db, pinned.provider(self._db, order.revision_id).scope_id).mask_patterns
