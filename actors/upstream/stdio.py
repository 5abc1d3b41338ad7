"""MCP over the pipes of a child process."""

import re
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path

import trio
from trio.lowlevel import FdStream, ParkingLot

from actors.executor import Target
from actors.sandbox import Child
from actors.upstream import child, messages
from actors.upstream.framing import Lines, Overlong, pause_after
from actors.upstream.messages import Stale
from actors.upstream.session import LISTEN, MODERN, SUBJECTS, Arrival, Request, Session
from store.errors import Code, HubError
from store.jsontext import JsonObject
from store.outcomes import Lost, Refused

PULSE_SECONDS = 5.0
_LAST_WORDS_SECONDS = 0.25
_MAX_WAITING_NOTICES = 256

# The id of a response that cannot be parsed, where it is certainly the outer object's: first or last.
_VERSION = rb'\s*"jsonrpc"\s*:\s*"2\.0"\s*'
_LEADING_ID = re.compile(
    rb'\s*\{(?:%b,)?\s*"id"\s*:\s*(\d+)\s*,(?:%b,)?\s*"(?:result|error)"' % (_VERSION, _VERSION)
)
_LEADING_PAYLOAD = re.compile(rb'\s*\{(?:%b,)?\s*"(?:result|error)"' % _VERSION)
_TRAILING_ID = re.compile(rb'"id"\s*:\s*(\d+)\s*(?:,%b)?\}\s*$' % _VERSION)


class StdioRequest(Request):
    session: "StdioSession"

    def __init__(self, session: "StdioSession", target: Target) -> None:
        super().__init__(session, target)
        self._waiting = ParkingLot()

    def transmit(self, params: JsonObject, body: bytes) -> None:
        self.session.enqueue(self, body)

    async def next(self) -> Arrival:
        while not self.arrivals:
            await self._waiting.park()
        return self.arrivals.popleft()

    def wake(self) -> None:
        self._waiting.unpark_all()

    def cancel(self) -> None:
        if self.session.unwritten.pop(self.id, None):
            self.end(Refused(messages.cancelled()))
        else:
            super().cancel()

    def close(self) -> None:
        self.session.unwritten.pop(self.id, None)
        super().close()


class StdioSession(Session):
    def __init__(
        self,
        target: Target,
        max_result_bytes: int,
        on_tools_changed: Callable[[Target], None],
        hidden: Sequence[Path],
    ) -> None:
        super().__init__(target, max_result_bytes, on_tools_changed)
        self.unwritten: dict[int, bytes] = {}
        self._hidden = hidden
        self._notices: deque[bytes] = deque(maxlen=_MAX_WAITING_NOTICES)
        self._writer = ParkingLot()
        self._doubted = trio.Event()
        self._death: HubError | None = None
        self._stdout, self._stderr = child.Output(target, "stdout"), child.Output(target, "stderr")

    async def run(self) -> None:
        try:
            async with child.start(self.target, self._hidden) as process:
                status = await self._converse(process)
                what = "closed its pipes" if status is None else f"exited with status {status}"
                self._die(what, self._stderr.last_line)
        except (OSError, ValueError) as error:
            self._die("could not be started", str(error))
        finally:
            self._die("was stopped by the hub")

    async def reserve(self, target: Target) -> Request:
        return StdioRequest(self, target)

    def enqueue(self, request: StdioRequest, body: bytes) -> None:
        if self._death:
            request.end(Stale(self._death))
        else:
            self.unwritten[request.id] = body
            self._writer.unpark()

    def tell(self, target: Target, message: bytes) -> None:
        self._notices.append(message)
        self._writer.unpark()

    async def begin(self, announces_changes: bool) -> None:
        if self.version != MODERN:
            self.tell(self.target, messages.INITIALIZED)
        elif announces_changes:
            StdioRequest(self, self.target).send(*LISTEN)

    def abandon(self, request: Request) -> None:
        super().abandon(request)
        if request.method in SUBJECTS or request.method == "tools/list":
            self._doubted.set()

    async def _converse(self, process: Child) -> int | None:
        """Carry messages until the process exits or a pipe closes, and give any exit status."""
        status = None

        async def wait() -> None:
            nonlocal status
            status = await process.wait()

        async def ends_it(job: Callable[..., Awaitable[None]], *arguments: object) -> None:
            await job(*arguments)
            self.broken.set()
            # The last answer, the reason for the crash and the exit status may each still be on their way.
            nursery.cancel_scope.deadline = min(
                nursery.cancel_scope.deadline, trio.current_time() + _LAST_WORDS_SECONDS
            )

        async with trio.open_nursery() as nursery:
            nursery.start_soon(ends_it, self._write, process.stdin)
            nursery.start_soon(self._check_pulse)
            async with trio.open_nursery() as ending:
                ending.start_soon(ends_it, wait)
                limit = self.max_result_bytes + messages.ENVELOPE_BYTES
                ending.start_soon(ends_it, _read, process.stdout, limit, self._take_line)
                ending.start_soon(_read, process.stderr, child.LONGEST_LOGGED_LINE, self._stderr.take)
            nursery.cancel_scope.cancel()
        return status

    async def _write(self, stdin: FdStream) -> None:
        with suppress(trio.BrokenResourceError):
            while True:
                if self._notices:
                    await stdin.send_all(self._notices.popleft() + b"\n")
                elif self.unwritten:
                    await stdin.send_all(self.unwritten.pop(next(iter(self.unwritten))) + b"\n")
                else:
                    await self._writer.park()

    async def _check_pulse(self) -> None:
        """After a request was given up, replace a process that no longer answers anything."""
        while True:
            await self._doubted.wait()
            self._doubted = trio.Event()
            with trio.move_on_after(PULSE_SECONDS) as silence, suppress(HubError):
                await self.ask("server/discover" if self.version == MODERN else "ping", {})
            if silence.cancelled_caught:
                self.broken.set()

    def _take_line(self, line: bytes | Overlong) -> None:
        if isinstance(line, bytes) and (message := messages.parse(line)):
            self.route(message)
        elif not (request := self.requests.get(_response_id(line))):
            self._stdout.take(line)
        elif isinstance(line, Overlong):
            request.end(messages.too_large(self.target, self.max_result_bytes))
        else:
            request.end(messages.garbled(self.target))

    def _die(self, what: str, quote: str = "") -> None:
        self._death = self._death or messages.failure(self.target, Code.SOURCE_UNREACHABLE, what, quote)
        self.broken.set()
        for request in list(self.requests.values()):
            request.end(Stale(self._death) if request.id in self.unwritten else Lost(self._death))


async def _read(stream: FdStream, limit: int, take: Callable[[bytes | Overlong], None]) -> None:
    lines = Lines(limit)
    async for data in stream:
        for line in (read := lines.feed(bytes(data))):
            take(line)
        if pause := pause_after(len(read)):
            await trio.sleep(pause)
    take(lines.feed(b"\n")[0])


def _response_id(line: bytes | Overlong) -> int | None:
    head, tail = (line.head, line.tail) if isinstance(line, Overlong) else (line[:256], line[-256:])
    found = _LEADING_ID.match(head) or (_LEADING_PAYLOAD.match(head) and _TRAILING_ID.search(tail))
    return int(found[1]) if found else None
