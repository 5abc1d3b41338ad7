"""The hub believes the wall clock, but after a jump it deletes nothing until someone has had time to set it right."""

import math
import time

import structlog

from store.database import Reader, Transaction
from store.signals import Chore

_JUMP_SECONDS = 60
_DOUBT_SECONDS = 3600

log = structlog.get_logger()


class ClockWatch:
    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()
        self._doubted_until = -math.inf

    def cautious(self, chore: Chore) -> Chore:
        def next_due(db: Reader) -> int | None:
            return chore.next_due(db) if self._is_steady() else None

        def step(tx: Transaction) -> None:
            if self._is_steady():
                chore.step(tx)

        return Chore(next_due, step)

    def _is_steady(self) -> bool:
        elapsed = time.monotonic()
        before, self._offset = self._offset, time.time() - elapsed
        if abs(jump := self._offset - before) > _JUMP_SECONDS:
            log.warning("the clock jumped, so nothing old is deleted for an hour", seconds=round(jump))
            self._doubted_until = elapsed + _DOUBT_SECONDS
        return elapsed > self._doubted_until
