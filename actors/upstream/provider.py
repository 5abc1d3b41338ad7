"""The actor that owns one child process, one MCP session or one pool, from handshake to end."""

from collections.abc import Callable

import structlog
import trio
from attrs import frozen

from actors import traces
from actors.executor import Target
from actors.upstream import messages
from actors.upstream.discovery import patience
from actors.upstream.handshake import negotiate
from actors.upstream.session import Session
from store.errors import Code, HubError

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 15.0


@frozen
class Setback:
    """Failed starts in a row. The first is retried at once, the next ones after ever longer pauses."""

    error: HubError
    pause: float
    until: float

    @classmethod
    def after(cls, error: HubError, earlier: "Setback | None") -> "Setback":
        pause = min(max(2 * earlier.pause, FIRST_PAUSE), LONGEST_PAUSE) if earlier else 0
        return cls(error, pause, trio.current_time() + pause)


class Provider:
    """It ends when it has been idle, or is retired or broken, but never while an exchange holds it."""

    def __init__(
        self, target: Target, new_session: Callable[[Target], Session], on_vacant: Callable[[], object]
    ) -> None:
        self.target = target
        self.session = new_session(target)
        self.holders = 0
        self.last_used = trio.current_time()
        self.started = trio.Event()
        self.error: HubError | None = None  # why it did not start
        self._new_session = new_session
        self._on_vacant = on_vacant
        self._retired = False
        self._ending = trio.CancelScope()

    @property
    def usable(self) -> bool:
        """Whether a new exchange may take it, now or once it has started."""
        return not (self._retired or (self.started.is_set() and self.session.broken.is_set()))

    def hold(self) -> None:
        self.holders += 1

    def release(self) -> None:
        self.holders -= 1
        if not self.holders:
            self.last_used = trio.current_time()
            if not self.usable:
                self.retire()
            self._on_vacant()

    def retire(self) -> None:
        self._retired = True
        if not self.holders:
            self._ending.cancel()

    async def run(self, idle_seconds: float, on_started: Callable[[], None]) -> None:
        """`on_started` is called after the handshake, whether or not it succeeded, before anyone goes on."""
        traces.current.set(None)
        try:
            with self._ending:
                if not await self._live(idle_seconds, on_started, probe=True):
                    self.session = self._new_session(self.target)
                    await self._live(idle_seconds, on_started, probe=False)
        except Exception:  # a fault here must not take the other providers down
            structlog.get_logger().exception("provider failed", provider=self.target.provider_id)
        finally:
            self._retired = True
            if not self.started.is_set():
                self.error = messages.failure(
                    self.target, Code.SOURCE_UNREACHABLE, "was stopped as it started"
                )
                self.started.set()

    async def _live(self, idle_seconds: float, on_started: Callable[[], None], *, probe: bool) -> bool:
        """False if the process died of the probe, as some older servers do."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.session.run)
            error = await self._start(probe)
            died_of_probe = probe and error is not None and self.session.broken.is_set()
            if not died_of_probe:
                self.error, self._retired = error, self._retired or error is not None
                on_started()
                self.started.set()
                if not error:
                    await self._serve(idle_seconds)
            nursery.cancel_scope.cancel()
        return not died_of_probe

    async def _start(self, probe: bool) -> HubError | None:
        with trio.move_on_after(seconds := patience(self.target.profile)):
            try:
                await negotiate(self.session, probe=probe)
            except HubError as error:
                return error
            return None
        return messages.failure(self.target, Code.SOURCE_UNREACHABLE, f"did not answer within {seconds:g} s")

    async def _serve(self, idle_seconds: float) -> None:
        self.last_used = trio.current_time()
        while not self.session.broken.is_set():
            since = trio.current_time() if self.holders else self.last_used
            if since + idle_seconds <= trio.current_time():
                break
            with trio.move_on_at(since + idle_seconds):
                await self.session.broken.wait()
        self.retire()
        await trio.sleep_forever()
