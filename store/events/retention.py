"""Keeping the outbox within its window, a small step at a time."""

from attrs import frozen

from store import outbox
from store.database import Reader, Transaction
from store.ids import MINUTE
from store.outbox import PRUNED_AT_ONCE, Window
from store.signals import Chore


@frozen
class Retention:
    min_events: int  # kept however old they are
    max_events: int  # wins over both of the others
    age: int

    @property
    def pruning(self) -> Chore:
        return Chore(self._next_due, self._prune)

    @property
    def guaranteed(self) -> int:
        """So many of the latest events are always there."""
        return min(self.min_events, self.max_events)

    def _next_due(self, db: Reader) -> int | None:
        window = outbox.window(db)
        if window.head - window.floor <= self.guaranteed:
            return None
        if self._is_full(window):
            return 0
        oldest: int = db.value("SELECT at FROM outbox WHERE type <> 'window.opened' ORDER BY seq LIMIT 1")
        return oldest + self.age + MINUTE  # a minute's worth at a time, not one by one

    def _prune(self, tx: Transaction) -> None:
        window = outbox.window(tx)
        floor = min(window.floor + PRUNED_AT_ONCE, window.head - self.guaranteed)
        if not self._is_full(window):
            floor = tx.value(
                "SELECT max(seq) FROM outbox WHERE seq <= ? AND at <= ?", floor, tx.now - self.age
            )
        outbox.raise_floor(tx, floor or 0)

    def _is_full(self, window: Window) -> bool:
        """Pruning starts short of the cap, to leave room for what is written before its turn comes."""
        room = min(2 * PRUNED_AT_ONCE, (self.max_events - self.guaranteed) // 2)
        return window.head - window.floor > self.max_events - room
