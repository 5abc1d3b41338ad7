"""A live task. It belongs to its scope's queue, never to a request, so no disconnect can cancel it."""

import structlog
import trio

from actors.worker import Attempt, Worker
from actors.writer import Writer
from store.database import Aborted
from store.signals import Lane
from store.tasks import leases
from store.tasks.leases import Order

_CLAIM_RETRY_SECONDS = 1

log = structlog.get_logger()


class LiveTasks:
    def __init__(self, writer: Writer, worker: Worker) -> None:
        self._writer = writer
        self._worker = worker

    async def run(self, task_id: str, lane: Lane, order: Order | None) -> None:
        """See one task through. A failure here takes down nothing else."""
        try:
            if order := order or await self._claim(task_id, lane):
                await self._worker.perform(Attempt(order))
        except Exception:
            log.exception("task failed", task=task_id)

    async def _claim(self, task_id: str, lane: Lane) -> Order | None:
        while True:
            standing_by = self._worker.standing_by(lane.provider_id, lane.principal_id)
            try:
                return await self._writer.submit(leases.claim, task_id, standing_by)
            except Aborted:
                await trio.sleep(_CLAIM_RETRY_SECONDS)
