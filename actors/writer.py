"""The only actor that writes. Commands that arrive together share one transaction and one fsync."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar

import outcome
import structlog
import trio
from attrs import frozen

from store.database import Aborted, Reader, Transaction

P = ParamSpec("P")
T = TypeVar("T")
Clock: TypeAlias = Callable[[], int]

_CAPACITY = 4096
_MAX_BATCH = 256
_BRIEF_SECONDS = 0.001
_IDLE_AFTER = 4  # lone commands in a row

log = structlog.get_logger()


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


@frozen
class Committed:
    """Published after every commit, behind that commit's own signals."""

    tables: set[str]
    seconds: float


@frozen
class _Command:
    run: Callable[[Transaction], Any]
    sender: trio.lowlevel.Task


class Writer:
    def __init__(self, tx: Transaction, reader: Reader, clock: Clock) -> None:
        self._tx = tx
        self._reader = reader
        self._clock = clock
        self._outbound, self._inbound = trio.open_memory_channel[_Command](_CAPACITY)
        self._listeners: defaultdict[type, list[Callable[[Any], None]]] = defaultdict(list)
        self._commit_thread = trio.CapacityLimiter(1)  # never behind the threads that hash passwords
        self._commit_seconds = math.inf  # of the latest
        self._lone_in_a_row = 0

    def listen(self, signal: type[T], listener: Callable[[T], None]) -> None:
        """`listener` runs after the commit that gave the signal. It must not block."""
        self._listeners[signal].append(listener)

    async def submit(
        self, rule: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `rule`, and give its result or error once the commit is on disk.

        It cannot be cancelled: a sender always learns what became of its command, also while cleaning up.
        """
        command = _Command(lambda tx: rule(tx, *args, **kwargs), trio.lowlevel.current_task())
        while True:
            try:
                self._outbound.send_nowait(command)
                break
            except trio.BrokenResourceError:
                raise Aborted("it is stopping") from None
            except trio.WouldBlock:
                # Not `send`: the writer could reply before this task had resumed from it.
                await trio.lowlevel.cancel_shielded_checkpoint()
        result: T = await trio.lowlevel.wait_task_rescheduled(lambda _: trio.lowlevel.Abort.FAILED)
        return result

    async def run(self) -> None:
        with self._inbound:
            try:
                async for first in self._inbound:
                    await self._write([first, *self._take(_MAX_BATCH - 1)])
            finally:
                for command in self._take(_CAPACITY):
                    trio.lowlevel.reschedule(command.sender, outcome.Error(Aborted("it is stopping")))

    def _take(self, most: int) -> list[_Command]:
        waiting = self._inbound.statistics().current_buffer_used
        return [self._inbound.receive_nowait() for _ in range(min(waiting, most))]

    async def _write(self, batch: list[_Command]) -> None:
        tx = self._tx
        try:
            began = time.perf_counter()
            tx.begin(self._clock())
            replies = [self._attempt(command) for command in batch]
            await self._commit(lone=len(batch) == 1 and time.perf_counter() - began < _BRIEF_SECONDS)
        except Aborted as aborted:
            log.error("commit failed", cause=aborted.cause)
            tx.abandon()
            replies = [outcome.Error(Aborted(aborted.cause)) for _ in batch]
        else:
            self._reader.forget(tx.written)
            self._publish([*tx.signals, Committed(tx.written, self._commit_seconds)])
        for command, reply in zip(batch, replies, strict=True):
            trio.lowlevel.reschedule(command.sender, reply)

    async def _commit(self, *, lone: bool) -> None:
        """In a thread, so that the disk does not stall the loop.

        But one small command on an idle hub with a quick disk would wait longer for the thread than for the disk.
        """
        self._lone_in_a_row = self._lone_in_a_row + 1 if lone else 0
        if self._lone_in_a_row >= _IDLE_AFTER and self._commit_seconds < _BRIEF_SECONDS:
            self._timed_commit()
        else:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(self._timed_commit, limiter=self._commit_thread)

    def _timed_commit(self) -> None:
        began = time.perf_counter()
        self._tx.commit()
        self._commit_seconds = time.perf_counter() - began

    def _attempt(self, command: _Command) -> outcome.Outcome[Any]:
        try:
            return outcome.Value(self._tx.attempt(command.run))
        except Aborted:
            raise
        except Exception as error:
            return outcome.Error(error)

    def _publish(self, signals: list[object]) -> None:
        for signal in signals:
            for listener in self._listeners[type(signal)]:
                try:
                    listener(signal)
                except Exception:
                    log.exception("listener failed", signal=type(signal).__name__)
