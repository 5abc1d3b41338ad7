"""A live task. It belongs to its scope's queue, never to a request, so no disconnect can cancel it."""

import structlog
import trio

from actors.tasks.worker import Attempt, Worker
from actors.writer import Writer
from store.database import Aborted
from store.runs.orders import RunOrder
from store.signals import CancelRequested, Lane
from store.tasks import leases, settlement
from store.tasks.leases import Order

_CLAIM_RETRY_SECONDS = 1

log = structlog.get_logger()


class LiveTasks:
    def __init__(self, writer: Writer, worker: Worker) -> None:
        self._writer = writer
        self._worker = worker
        self._live: dict[Attempt, str] = {}
        writer.listen(CancelRequested, self._cancel)

    def standing_by(self, lane: Lane) -> str | None:
        """The provider's revision whose lease and intent may share a commit for this caller."""
        return self._worker.standing_by(lane.provider_id, lane.principal_id)

    async def run(self, task_id: str, lane: Lane, order: Order | RunOrder | None) -> None:
        """See one task through. A failure here takes down nothing else."""
        attempt = Attempt()
        self._live[attempt] = task_id  # before the claim, with which a cancel may share a commit
        try:
            if order := order or await self._claim(task_id, lane):
                await self._worker.perform(order, attempt)
        except Exception:
            log.exception("task failed", task=task_id)
        finally:
            del self._live[attempt]

    async def _claim(self, task_id: str, lane: Lane) -> Order | RunOrder | None:
        while True:
            try:
                return await self._writer.submit(leases.claim, task_id, self.standing_by(lane))
            except Aborted:
                await trio.sleep(_CLAIM_RETRY_SECONDS)

    def _cancel(self, request: CancelRequested) -> None:
        for attempt, task_id in self._live.items():
            if task_id == request.task_id:
                attempt.stop(settlement.cancel_request())
