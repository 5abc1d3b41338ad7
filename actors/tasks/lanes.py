"""Queued tasks in lanes that take turns, each lane in order."""

from collections import deque
from collections.abc import Callable

from store.signals import Lane, Queued


class Lanes:
    def __init__(self) -> None:
        self._waiting: dict[Lane, deque[str]] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __contains__(self, lane: Lane) -> bool:
        return lane in self._waiting

    def put(self, queued: Queued) -> None:
        self._waiting.setdefault(queued.lane, deque()).append(queued.task_id)
        self._count += 1

    def take(self, wanted: Callable[[Lane], bool]) -> Queued | None:
        """The first task of the first wanted lane, which then goes to the back."""
        lane = next(filter(wanted, self._waiting), None)
        if lane is None:
            return None
        task_ids = self._waiting.pop(lane)
        task_id = task_ids.popleft()
        if task_ids:
            self._waiting[lane] = task_ids
        self._count -= 1
        return Queued(task_id, lane)
