"""Parses very large JSON in other processes. A thread will not do: a parser keeps the interpreter's lock.

They are plain children. Those of `multiprocessing` would share the hub's signals, log and working folder.
"""

import math
import os
import pickle
import sys
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple

import structlog
import trio
from attrs import Factory, frozen
from outcome import Outcome

from actors import bodies, sandbox, traces
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import Json, Raw

T = TypeVar("T")
Args = TypeVarTuple("Args")

_THREAD_BYTES = 1024 * 1024  # which can hold the lock for 20 ms
_PROCESSES = 2
_IDLE_SECONDS = 30  # then a process ends, and its memory goes back
_COMMAND = (sys.executable, "-P", "-m", "actors.parser_process")  # -P: no imports from the working folder

log = structlog.get_logger()


@frozen(eq=False)
class _Parser:
    child: sandbox.Child
    life: trio.CancelScope = Factory(trio.CancelScope)
    ended: trio.Event = Factory(trio.Event)

    @property
    def usable(self) -> bool:
        return not (self.life.cancel_called or self.ended.is_set())

    async def answer(self, job: bytes) -> Any:
        """The job's `Outcome`."""
        line = b""
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            await self.child.stdin.send_all(job)
            async for piece in self.child.stdout:
                line += piece
                if line.endswith(b"\n"):
                    return pickle.loads(b64decode(line))
        await self.ended.wait()  # so that the log has its last words
        message = "The process that parses large requests died, perhaps for want of memory. Try again in 1 s."
        raise HubError(Code.RATE_LIMITED, message, retryAfterMs=1000)


class Parsers:
    def __init__(self) -> None:
        self._turns = trio.CapacityLimiter(_PROCESSES)
        self._idle: list[_Parser] = []
        self._nursery: trio.Nursery

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        async with trio.open_nursery() as self._nursery:
            task_status.started()
            await trio.sleep_forever()

    async def work_on(self, size: int, work: Callable[[*Args], T], *args: *Args) -> T:
        """As `bodies.work_on`, for work that parses `size` bytes. It and its result may be pickled."""
        if size <= _THREAD_BYTES:
            return await bodies.work_on(size, work, *args)
        async with self._turns:
            answer: Outcome[T] = await self._ask(pickle.dumps((work, args)))
        return answer.unwrap()

    async def digest(self, value: Json) -> str:
        text = jsontext.encode(value)
        return await self.work_on(len(text), jsontext.digest, Raw(text))

    async def _ask(self, job: bytes) -> Any:
        self._idle = [parser for parser in self._idle if parser.usable]
        parser = self._idle.pop() if self._idle else await self._nursery.start(_own_parser)
        parser.life.deadline = math.inf
        try:
            answer = await parser.answer(job)
        except BaseException:
            parser.life.cancel()  # or the next job would get this one's answer
            raise
        parser.life.relative_deadline = _IDLE_SECONDS
        self._idle.append(parser)
        return answer


async def _own_parser(task_status: trio.TaskStatus[_Parser]) -> None:
    traces.current.set(None)
    async with sandbox.open_child(_COMMAND, env=os.environ) as child:
        parser = _Parser(child)
        task_status.started(parser)
        try:
            with parser.life:
                said = await sandbox.last_words(child.stderr)
                log.warning("a parser's process died", said=said)
        finally:
            parser.ended.set()
