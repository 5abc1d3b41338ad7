"""Room for requests and their bytes. What does not fit is refused before it has cost anything."""

from collections import OrderedDict

import trio
from attrs import define

from hub import web
from hub.settings import Settings
from store.errors import Code, HubError

_ACTIVE_SECONDS = 1  # by then a request is waiting for something else: an upstream, an event or its client


class _Pool:
    """A client may take more only while it holds less than is free. So one alone gets half, and none is shut out."""

    def __init__(self, size: int) -> None:
        self.size = self.free = size
        self.held: dict[bytes, int] = {}

    def has_room(self, client: bytes, amount: int = 1) -> bool:
        return amount <= self.free and self.held.get(client, 0) < self.free

    def add(self, client: bytes, amount: int) -> None:
        self.free -= amount
        if held := self.held.get(client, 0) + amount:
            self.held[client] = held
        else:
            del self.held[client]


@define(eq=False)
class Seat:
    client: bytes
    since: float
    refusable: bool  # its reply may be refused, since no work is lost by that
    body_bytes: int = 0
    reply_bytes: int = 0


class Capacity:
    def __init__(self, settings: Settings, connections: int) -> None:
        self.connections = connections
        self._open = _Pool(connections)
        self._active = _Pool(settings.max_active_requests)
        self._bytes = _Pool(settings.max_bytes_in_flight)
        self._active_seats = OrderedDict[Seat, None]()
        self._awaiting_bytes = trio.lowlevel.ParkingLot()

    @property
    def crowded(self) -> bool:
        return self._active.free <= self._active.size / 2

    def admit(self, client: bytes, now: float, *, refusable: bool) -> Seat:
        if not self._active.has_room(client):
            while (
                self._active_seats
                and (oldest := next(iter(self._active_seats))).since < now - _ACTIVE_SECONDS
            ):
                self.step_aside(oldest)
            if not self._active.has_room(client):
                raise _busy("requests at once")
        if not self._open.has_room(client):
            raise _busy("requests that wait")
        if client in self._bytes.held and not self._bytes.has_room(client):
            raise _busy("large requests and replies")
        seat = Seat(client, now, refusable)
        self._open.add(client, 1)
        self._active.add(client, 1)
        self._active_seats[seat] = None
        return seat

    def step_aside(self, seat: Seat) -> None:
        """The request stays open, but is no longer work for the hub."""
        if seat in self._active_seats:
            del self._active_seats[seat]
            self._active.add(seat.client, -1)

    def hold_body(self, seat: Seat, size: int) -> None:
        """`size` is the whole body, or all of it so far."""
        if size > self._bytes.size:
            raise web.too_large(self._bytes.size)
        if seat.body_bytes:
            self._bytes.add(seat.client, -seat.body_bytes)
            seat.body_bytes = 0
        if not self._fits(seat, size):
            self._awaiting_bytes.unpark_all()
            raise _busy("large requests and replies")
        seat.body_bytes = size
        self._bytes.add(seat.client, size)

    async def expect_reply(self, seat: Seat, size: int) -> None:
        """Before its bytes are read. A seat that holds some never waits, or such seats could wait for each other."""
        while not (seat.refusable or seat.body_bytes or seat.reply_bytes or self._fits(seat, size)):
            self.step_aside(seat)
            await self._awaiting_bytes.park()
        self.hold_reply(seat, seat.reply_bytes + size)

    def hold_reply(self, seat: Seat, size: int) -> None:
        """`size` is the whole reply, or all of it so far."""
        if seat.refusable and not (seat.reply_bytes or self._fits(seat, size)):
            raise _busy("large requests and replies")
        if size > seat.reply_bytes:
            self._bytes.add(seat.client, size - seat.reply_bytes)
            seat.reply_bytes = size

    def release(self, seat: Seat) -> None:
        self.step_aside(seat)
        self._open.add(seat.client, -1)
        if size := seat.body_bytes + seat.reply_bytes:
            self._bytes.add(seat.client, -size)
            self._awaiting_bytes.unpark_all()

    def _fits(self, seat: Seat, size: int) -> bool:
        return self._bytes.has_room(seat.client, min(size, self._bytes.size))


def _busy(what: str) -> HubError:
    return HubError(Code.RATE_LIMITED, f"The hub has too many {what}. Try again in 1 s.", retryAfterMs=1000)
