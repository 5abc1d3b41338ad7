"""Order, limits and fairness: no busy scope, busy caller or slow provider starves another."""

import math
from collections import Counter
from collections.abc import Callable

import trio

from actors import traces
from actors.tasks.lanes import Lanes
from actors.tasks.task import LiveTasks
from store.signals import Lane, Queued
from store.tasks.leases import Order

# Scopes share one processor. While another scope is being called, a long backlog starts its tasks at a walk.
_LONG_BACKLOG = 256
_WALKING_PACE_SECONDS = 0.005
_RECENT_SECONDS = 1


class ScopeQueue:
    """One scope's lanes, served in turn. A provider or caller gets half of the slots, and a lane a quarter."""

    def __init__(
        self, tasks: LiveTasks, slots: int, others_are_active: Callable[["ScopeQueue"], bool]
    ) -> None:
        self._tasks = tasks
        self._slots = slots
        self._others_are_active = others_are_active
        self._waiting = Lanes()
        self._running = 0
        self._held = Counter[Lane | str]()  # slots, by lane, by provider and by caller
        self._changed = trio.Event()
        self._nursery: trio.Nursery | None = None
        self._draining = False
        self.last_called = -math.inf
        self.drained = trio.Event()

    async def run(self) -> None:
        traces.current.set(None)
        async with trio.open_nursery() as self._nursery:
            while not self._draining:
                queued = self._waiting.take(self._has_room)
                if queued is None:
                    self._changed = trio.Event()
                    await self._changed.wait()
                    continue
                self._hold(queued.lane, 1)
                self._nursery.start_soon(self._occupy, queued.task_id, queued.lane, None)
                if len(self._waiting) > _LONG_BACKLOG and self._others_are_active(self):
                    await trio.sleep(_WALKING_PACE_SECONDS)
        self._nursery = None
        self.drained.set()

    def put(self, queued: Queued) -> None:
        self._waiting.put(queued)
        if len(self._waiting) <= _LONG_BACKLOG:
            self.last_called = trio.current_time()
        self._changed.set()

    def reserve(self, lane: Lane, revision_id: str) -> bool:
        """Hold a slot for a call that is being admitted, if it could be sent at once. Then `start` or `release`."""
        if self._nursery is None or self._draining or lane in self._waiting or not self._has_room(lane):
            return False
        if self._tasks.standing_by(lane) != revision_id:
            return False
        self._hold(lane, 1)
        self.last_called = trio.current_time()
        return True

    def start(self, lane: Lane, order: Order) -> None:
        if self._nursery is not None:  # else the hub is stopping, and its next start settles the lease
            self._nursery.start_soon(self._occupy, order.task_id, lane, order)

    def release(self, lane: Lane) -> None:
        self._hold(lane, -1)
        if self._waiting:
            self._changed.set()

    def drain(self) -> None:
        """Start nothing more. `run` returns when the running tasks have ended; the queued ones stay rows."""
        self._draining = True
        self._changed.set()

    def _has_room(self, lane: Lane) -> bool:
        held, half = self._held, self._slots / 2
        return (
            self._running < self._slots
            and held[lane.provider_id] < (1 if lane.exclusive else half)
            and held[lane.principal_id] < half
            and held[lane] < half / 2
        )

    def _hold(self, lane: Lane, slots: int) -> None:
        self._running += slots
        for holder in (lane, lane.provider_id, lane.principal_id):
            self._held[holder] += slots

    async def _occupy(self, task_id: str, lane: Lane, order: Order | None) -> None:
        try:
            await self._tasks.run(task_id, lane, order)
        finally:
            self.release(lane)


class ScopeQueues:
    """Owns a queue for each scope that has had calls, and another for runs, so no run waits for its own slot."""

    def __init__(self, tasks: LiveTasks, slots: int, run_slots: int) -> None:
        self._tasks = tasks
        self._slots = slots
        self._run_slots = run_slots
        self._queues: dict[tuple[str, bool], ScopeQueue] = {}
        self._draining = trio.Event()
        self._drained = trio.Event()
        self._nursery: trio.Nursery

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        async with trio.open_nursery() as self._nursery:
            task_status.started()
            await self._draining.wait()
        self._drained.set()

    def of(self, scope_id: str, runs: bool = False) -> ScopeQueue:
        queue = self._queues.get((scope_id, runs))
        if queue is None:
            slots = self._run_slots if runs else self._slots
            queue = self._queues[scope_id, runs] = ScopeQueue(self._tasks, slots, self._others_are_active)
            if not self._draining.is_set():
                self._nursery.start_soon(queue.run)
        return queue

    def offer(self, queued: Queued) -> None:
        self.of(queued.lane.scope_id, queued.lane.runs).put(queued)

    async def drain_runs(self) -> None:
        """Let the runs that have started end, while their calls are still served."""
        draining = [queue for (_, runs), queue in self._queues.items() if runs]
        for queue in draining:
            queue.drain()
        for queue in draining:
            await queue.drained.wait()

    async def drain(self) -> None:
        self._draining.set()
        for queue in self._queues.values():
            queue.drain()
        await self._drained.wait()

    def _others_are_active(self, asking: ScopeQueue) -> bool:
        recently = trio.current_time() - _RECENT_SECONDS
        return any(queue.last_called > recently for queue in self._queues.values() if queue is not asking)
