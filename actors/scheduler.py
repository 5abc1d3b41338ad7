"""Does whatever is due next, and sleeps until then."""

from collections.abc import Sequence

import structlog
import trio

from actors.writer import Clock, Writer
from store.database import Reader
from store.ids import MINUTE, SECOND
from store.signals import Chore, Due

_LONGEST_SLEEP = MINUTE  # the wall clock can jump, and pruning sends no signal
_RETRY = 5 * SECOND

log = structlog.get_logger()


class Scheduler:
    def __init__(self, writer: Writer, db: Reader, clock: Clock, chores: Sequence[Chore]) -> None:
        self._writer = writer
        self._db = db
        self._clock = clock
        self._chores = chores
        self._sleep = trio.CancelScope()
        self._waking_at = 0
        writer.listen(Due, self._wake_by)

    async def run(self) -> None:
        while True:
            self._sleep, self._waking_at = trio.CancelScope(), self._clock() + _LONGEST_SLEEP
            for chore in self._chores:
                self._wake_by(Due(await self._attend(chore)))
            with self._sleep:
                await trio.sleep_forever()

    async def _attend(self, chore: Chore) -> int:
        """Take one step if one is due, and tell when to look again."""
        try:
            due = chore.next_due(self._db)
            if due is not None and due <= self._clock():
                await self._writer.submit(chore.step)
        except Exception:
            log.exception("chore failed")
            return self._clock() + _RETRY
        return self._waking_at if due is None else due

    def _wake_by(self, due: Due) -> None:
        self._waking_at = min(self._waking_at, due.at)
        self._sleep.deadline = trio.current_time() + (self._waking_at - self._clock()) / SECOND
