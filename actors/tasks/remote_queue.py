"""Queued tasks that wait for a worker on another machine, and the long polls that take them."""

from collections.abc import Callable, Iterator

import trio

from actors.tasks.lanes import Lanes
from store.signals import Lane, Queued


class RemoteQueue:
    def __init__(self) -> None:
        self._lanes = Lanes()
        self._polls = trio.lowlevel.ParkingLot()

    def put(self, queued: Queued) -> None:
        self._lanes.put(queued)
        self.stir()

    def stir(self) -> None:
        """Have the polls look again, since a lane that was closed to them may have opened."""
        if self._lanes:
            self.wake()

    def wake(self) -> None:
        self._polls.unpark_all()

    async def take(self, wanted: Callable[[Lane], bool]) -> Queued | None:
        """With none to give, it waits until there is cause to ask again."""
        if (queued := self._lanes.take(wanted)) is None:
            await self._polls.park()
        return queued

    def give_up(self, provider_id: str) -> Iterator[Queued]:
        while queued := self._lanes.take(lambda lane: lane.provider_id == provider_id):
            yield queued
