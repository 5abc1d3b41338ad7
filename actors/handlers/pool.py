"""The owner of all handler processes: which one gets an event, and how many there may be."""

from collections.abc import Sequence
from pathlib import Path

import trio

from actors.handlers.contract import Handler, Verdict, failure, read_verdict
from actors.handlers.process import Limits
from actors.handlers.shell import run_once, syntax_check
from actors.handlers.warm import Warm
from store import jsontext
from store.errors import HubError
from store.jsontext import JsonObject

WARM_PROCESSES = 16
SHELL_PROCESSES = 16
PROCESSES_PER_HANDLER = 4


class Handlers:
    def __init__(self, *, hidden: Sequence[Path], seconds: float, memory_bytes: int) -> None:
        self._limits = Limits(hidden, seconds, memory_bytes)
        self._shell_slots = trio.CapacityLimiter(SHELL_PROCESSES)
        self._warm_slots = trio.CapacityLimiter(WARM_PROCESSES)
        self._warm: list[Warm] = []
        self._nursery: trio.Nursery | None = None

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        async with trio.open_nursery() as self._nursery:
            try:
                task_status.started()
                await trio.sleep_forever()
            finally:
                self._nursery = None

    async def judge(self, handler: Handler, event: JsonObject) -> Verdict:
        """The handler's verdict, or else HOOK_FAILED or SANDBOX_UNAVAILABLE."""
        # Raw parts of an event may span lines, but a line break in JSON is only ever spacing.
        return read_verdict(await self._answer(handler, jsontext.encode(event).replace(b"\n", b" ") + b"\n"))

    async def load(self, handler: Handler) -> None:
        """Raise what every event would end in, if the handler cannot be loaded."""
        await self._answer(syntax_check(handler) if handler.language == "shell" else handler, b"\n")

    async def _answer(self, handler: Handler, line: bytes) -> bytes:
        if handler.language == "shell":
            async with self._shell_slots:
                return await run_once(handler, line, self._limits)
        crashed_before = False
        while True:
            outcome = await self._choose(handler).ask(line)
            if isinstance(outcome, bytes):
                return outcome
            if isinstance(outcome, HubError):
                raise outcome.with_details()  # a copy, since many callers may have been given this one
            if outcome.crash:
                if crashed_before:
                    raise outcome.crash
                crashed_before = True

    def _choose(self, handler: Handler) -> Warm:
        """The first process that keeps up: events cost least when they travel together."""
        own = [warm for warm in self._warm if warm.accepting and warm.handler == handler]
        for warm in own:
            if not warm.slow:
                return warm
        if len(own) < PROCESSES_PER_HANDLER:
            return self._start(handler)
        return min(own, key=lambda warm: warm.backlog)

    def _start(self, handler: Handler) -> Warm:
        if self._nursery is None:
            raise failure("was not run, because the hub is stopping")
        accepting = [warm for warm in self._warm if warm.accepting]
        if len(accepting) >= WARM_PROCESSES:
            min(accepting, key=lambda warm: (warm.backlog > 0, warm.last_asked)).retire()
        warm = Warm(handler, self._limits)
        self._warm.append(warm)
        self._nursery.start_soon(self._keep, warm)
        return warm

    async def _keep(self, warm: Warm) -> None:
        try:
            async with self._warm_slots:
                await warm.run()
        finally:
            self._warm.remove(warm)
            warm.abandon()
