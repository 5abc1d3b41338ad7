"""One process that keeps a `python` or `ts` handler loaded.

Events go to its runner as lines of JSON, without waiting for answers, so that many share one system call.
The runner writes one line once it has started, one once it has loaded the handler, and then one for each
event, before it turns to the next: `=` and the verdict, or `!` and a JSON string that says what was raised.
So when the process hangs or dies, the oldest unanswered event is the one that it was judging.
An empty line is answered with a bare `=`, and shows only that the handler is loaded.
"""

import math
from collections import deque

import attrs
import msgspec
import trio

from actors.handlers.contract import MAX_VERDICT_BYTES, Handler, failure, oversized
from actors.handlers.process import Limits, Process, open_process
from store.errors import HubError

START_SECONDS = 30  # for the runtime itself on a busy host, which is not the handler's time
IDLE_SECONDS = 60
SLOW_SECONDS = 0.05


@attrs.frozen
class Unanswered:
    """The process ended first. The event may be to blame only if there is a `crash`."""

    crash: HubError | None = None


@attrs.define
class _Question:
    settled: trio.Event = attrs.field(factory=trio.Event)
    outcome: bytes | HubError | Unanswered = Unanswered()

    def settle(self, outcome: bytes | HubError | Unanswered) -> None:
        self.outcome = outcome
        self.settled.set()


class Warm:
    def __init__(self, handler: Handler, limits: Limits) -> None:
        self.handler = handler
        self.accepting = True
        self.last_asked = trio.current_time()
        self._limits = limits
        self._questions: deque[_Question] = deque()
        self._unsent: list[bytes] = []
        self._sender = trio.lowlevel.ParkingLot()
        self._lines_read = 0
        self._busy_since = math.inf
        self._patience = trio.CancelScope()

    @property
    def backlog(self) -> int:
        return len(self._questions)

    @property
    def slow(self) -> bool:
        """Whether one event is holding up the others."""
        return trio.current_time() - self._busy_since > SLOW_SECONDS

    async def ask(self, event: bytes) -> bytes | HubError | Unanswered:
        question = _Question()
        self._questions.append(question)
        self._unsent.append(event)
        self._sender.unpark()
        self.last_asked = trio.current_time()
        if self._loaded and self.backlog == 1:
            self._restart_clock()
        await question.settled.wait()
        return question.outcome

    def retire(self) -> None:
        """End once the events already accepted are answered."""
        self.accepting = False
        if not self._questions:
            self._patience.cancel()

    async def run(self) -> None:
        try:
            async with open_process(self.handler, self._limits) as process, trio.open_nursery() as nursery:
                nursery.start_soon(process.drain_stderr)
                nursery.start_soon(self._send, process)
                self._end(await self._listen(process))
                nursery.cancel_scope.cancel()
        except HubError as error:
            self._end(error)

    def abandon(self) -> None:
        """Hand back every event that still waits."""
        self.accepting = False
        while self._questions:
            self._questions.popleft().settle(Unanswered())

    @property
    def _loaded(self) -> bool:
        return self._lines_read >= 2

    async def _send(self, process: Process) -> None:
        while True:
            if not self._unsent:
                await self._sender.park()
            batch, self._unsent = self._unsent, []
            await process.send(b"".join(batch))

    async def _listen(self, process: Process) -> HubError | Unanswered:
        """Settle questions until the process is of no more use, and return what that means for the oldest."""
        self._patience.deadline = trio.current_time() + START_SECONDS
        unfinished = b""
        with self._patience:
            async for chunk in process.child.stdout:
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                for line in lines:
                    if error := self._take(line):
                        return error
                if len(unfinished) > len(b"=") + MAX_VERDICT_BYTES:
                    return oversized()
                if lines:
                    self._restart_clock()
            # What earlier events left behind, such as memory, may be the real cause.
            crash = await process.cause_of_death()
            return Unanswered(crash) if self._lines_read > 2 else crash
        if not self._lines_read:
            return failure(f"did not start within {START_SECONDS} s")
        return self._limits.overrun() if self._is_overdue() else Unanswered()

    def _take(self, line: bytes) -> HubError | None:
        """Act on one line from the runner. An error means that the process cannot go on."""
        try:
            raised = None if line.startswith(b"=") else msgspec.json.decode(line[1:], type=str)
        except (msgspec.DecodeError, UnicodeError):
            return failure("wrote to a descriptor that is not its own")
        if not self._loaded:
            if raised is not None:
                return failure(f"could not be loaded: {raised}")
        elif self._questions:
            self._questions.popleft().settle(line[1:] if raised is None else failure(f"raised {raised}"))
        else:
            return failure("answered without being asked")
        self._lines_read += 1
        return None

    def _restart_clock(self) -> None:
        now = trio.current_time()
        if self._questions:
            self._busy_since = now if self._loaded else math.inf
            self._patience.deadline = now + self._limits.seconds
        else:
            self._busy_since = math.inf
            self._patience.deadline = now + IDLE_SECONDS if self.accepting else now

    def _is_overdue(self) -> bool:
        """False for an event that came in just as the idle process was being ended."""
        return trio.current_time() >= self._patience.deadline

    def _end(self, outcome: HubError | Unanswered) -> None:
        """A handler that cannot be loaded fails every event; a loaded one fails only the oldest."""
        for _ in range(min(self.backlog, 1) if self._loaded else self.backlog):
            self._questions.popleft().settle(outcome)
        self.abandon()
