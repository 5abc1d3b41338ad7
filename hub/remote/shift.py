"""A remote worker's time on duty: claim while there is room, renew what is held, and drain at the end."""

from collections import Counter
from contextlib import suppress

import structlog
import trio

from actors.tasks.worker import Attempt, Worker
from hub.remote.desk import RemoteDesk
from store.errors import Code, HubError
from store.runs.orders import RunOrder
from store.tasks.leases import Order

_POLL_MS = 25_000
_SHORT_POLL_MS = 250  # while a provider is skipped, so as to notice soon that it has room again
_RETRY_SECONDS = 1
_LONGEST_RENEWAL_SECONDS = 2  # a cancel arrives with the next renewal

log = structlog.get_logger()


class Shift:
    def __init__(self, desk: RemoteDesk, worker: Worker, slots: int, *, runs: bool) -> None:
        """A shift takes either calls or runs, so that no run waits for a slot that it holds itself."""
        self._runs = runs
        self._desk = desk
        self._worker = worker
        self._slots = trio.Semaphore(slots)
        self._share = max(1, slots // 2)
        self._held: dict[Order | RunOrder, Attempt] = {}
        self._renewal_seconds = 0.25  # until the hub has said how long a lease lasts
        self._claiming = trio.CancelScope()

    async def run(self) -> None:
        """Returns once it was told to drain and every operation has been reported."""
        async with trio.open_nursery() as renewing:
            renewing.start_soon(self._renew_forever)
            async with trio.open_nursery() as working:
                with self._claiming:
                    while True:
                        await self._slots.acquire()
                        order = await self._claim()
                        self._held[order] = Attempt()
                        working.start_soon(self._perform, order)
                await self._renew()
            renewing.cancel_scope.cancel()

    def drain(self) -> None:
        self._claiming.cancel()

    async def _claim(self) -> Order | RunOrder:
        while True:
            busy = Counter(order.provider_id for order in self._held if isinstance(order, Order))
            skip = [provider_id for provider_id, count in busy.items() if count >= self._share]
            try:
                order, lease_seconds = await self._desk.claim(
                    _SHORT_POLL_MS if skip else _POLL_MS, skip, runs=self._runs
                )
            except HubError as error:
                if not error.code.retryable and error.code is not Code.INTERNAL_ERROR:
                    raise
                log.warning("claim failed", cause=error.message)
                await trio.sleep(_RETRY_SECONDS)
                continue
            self._renewal_seconds = min(_LONGEST_RENEWAL_SECONDS, lease_seconds / 4)
            if order:
                return order

    async def _perform(self, order: Order | RunOrder) -> None:
        try:
            await self._worker.perform(order, self._held[order])
        finally:
            del self._held[order]
            self._slots.release()

    async def _renew_forever(self) -> None:
        while True:
            await trio.sleep(self._renewal_seconds)
            if self._held:
                await self._renew()

    async def _renew(self) -> None:
        attempts = {order.fence: attempt for order, attempt in self._held.items()}
        # A renewal that fails or hangs is made good by the next; else the hub ends the lease.
        with suppress(HubError), trio.move_on_after(2 * _LONGEST_RENEWAL_SECONDS):
            stops = await self._desk.renew(attempts, draining=self._claiming.cancel_called)
            for fence, cause in stops.items():
                attempts[fence].stop(cause)
