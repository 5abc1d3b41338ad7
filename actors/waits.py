"""Requests that wait for a commit about one record."""

import trio


class Waits:
    def __init__(self) -> None:
        self._lots: dict[str, trio.lowlevel.ParkingLot] = {}

    async def until_woken(self, key: str) -> None:
        """Look at the record first, with no await in between, or its wake-up may already have passed."""
        lot = self._lots.get(key)
        if lot is None:
            lot = self._lots[key] = trio.lowlevel.ParkingLot()
        try:
            await lot.park()
        finally:
            if not lot and self._lots.get(key) is lot:
                del self._lots[key]

    def wake(self, key: str) -> None:
        if lot := self._lots.pop(key, None):
            lot.unpark_all()
