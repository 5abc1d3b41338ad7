"""Parses very large JSON in other processes. A thread will not do: a parser keeps the interpreter's lock."""

import gc
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar, TypeVarTuple

import trio
import trio_parallel

from actors import bodies
from store import jsontext
from store.jsontext import Json, Raw

T = TypeVar("T")
Args = TypeVarTuple("Args")

_THREAD_BYTES = 1024 * 1024  # which can hold the lock for 20 ms
_PROCESSES = 2
_IDLE_SECONDS = 30  # then a process ends, and its memory goes back
_COLLECT_AFTER = 10_000_000  # parsed JSON has no cycles


class Parsers:
    def __init__(self) -> None:
        self._limiter = trio.CapacityLimiter(_PROCESSES)
        self._processes: trio_parallel.WorkerContext

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        init = partial(gc.set_threshold, _COLLECT_AFTER)
        with suppress(trio_parallel.BrokenWorkerError):  # an idle one had been killed, which harmed nobody
            async with trio_parallel.open_worker_context(_IDLE_SECONDS, init) as self._processes:
                task_status.started()
                await trio.sleep_forever()

    async def work_on(self, size: int, work: Callable[[*Args], T], *args: *Args) -> T:
        """As `bodies.work_on`, for work that parses `size` bytes. It and its result may be pickled."""
        if size <= _THREAD_BYTES:
            return await bodies.work_on(size, work, *args)
        return await self._processes.run_sync(work, *args, kill_on_cancel=True, limiter=self._limiter)

    async def digest(self, value: Json) -> str:
        text = jsontext.encode(value)
        return await self.work_on(len(text), jsontext.digest, Raw(text))
