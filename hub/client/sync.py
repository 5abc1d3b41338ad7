"""Staying in step with a hub: every notification once and in order, and the current state beside them.

    await Sync(client, on_notification=print).run()

Unlike most of this package this imports trio, so import it only where it is used.
"""

import random
from collections.abc import Callable
from functools import partial
from typing import NoReturn

import trio
from attrs import frozen

from hub.client import Client, carriers
from hub.client.approvals import Approvals
from hub.client.carriers import in_thread
from hub.client.events import Events
from hub.client.queues import Queues
from store.errors import Code, HubError
from store.jsontext import JsonObject

_CARRIERS = {"websocket": carriers.websocket, "sse": carriers.server_sent_events, "polling": carriers.polling}
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 10
_REFRESH_SECONDS = 1  # at most so often, however many notifications come


@frozen
class State:
    """Always read from the hub, and never worked out from events."""

    queues: JsonObject
    tasks: list[JsonObject]
    approvals: list[JsonObject]


class Sync:
    def __init__(
        self,
        client: Client,
        cursor: int | None = None,
        *,
        on_notification: Callable[[JsonObject], None] = lambda _: None,
        on_gap: Callable[[], None] = lambda: None,
    ) -> None:
        """With no `cursor` it starts from now. `on_gap` tells that some notifications are lost for good."""
        self.cursor = cursor
        self.state: State | None = None
        self.carrier: str | None = None  # None while offline
        self.synced_at: float | None = None  # on trio's clock
        self._new_client = partial(
            Client, client.url, client.token, scope=client.scope, timeout=carriers.SILENCE_SECONDS
        )
        self._on_notification = on_notification
        self._on_gap = on_gap
        self._stale = trio.Event()
        self._closed_for: HubError | None = None
        self._pause: float = _FIRST_PAUSE_SECONDS

    async def run(self) -> None:
        """Until cancelled, or until the hub refuses for good. A 401 is only raised: signing in is for a person."""
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._keep_state)
                nursery.start_soon(self._follow)
        except* HubError as refusals:
            raise refusals.exceptions[0] from None

    async def _follow(self) -> NoReturn:
        client = self._new_client()
        while True:
            try:
                await self._try_each_carrier(client)
            except HubError as error:
                if error.code is Code.CURSOR_EXPIRED:
                    self.cursor = 0
                else:
                    _raise_unless_passing(error)
                    self.carrier = None
            # Not all at the same instant, after a restart of the hub.
            await trio.sleep(self._pause * random.uniform(0.5, 1))
            self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)

    async def _try_each_carrier(self, client: Client) -> None:
        if not self.cursor:
            await self._find_start(client)
        for name, carry in _CARRIERS.items():
            self._closed_for = None
            try:
                await carry(client, self.cursor or 0, partial(self._handle, name))
                if self._closed_for:
                    raise self._closed_for
                return
            except HubError as error:
                if carry is carriers.polling:
                    raise
                _raise_unless_passing(error)

    async def _find_start(self, client: Client) -> None:
        window = (await in_thread(client, partial(Events(client).notifications, 0, 1)))["replayWindow"]
        if self.cursor is None:
            self.cursor = window["maxCursor"]
        elif window["minCursor"]:
            self._on_gap()

    def _handle(self, carrier: str, event: str, data: JsonObject) -> None:
        match event:
            case "notification":
                self._on_notification(data)
                self.cursor = data["seq"]
            case "cursor":
                self.cursor, self.carrier, self.synced_at = data["cursor"], carrier, trio.current_time()
                self._pause = _FIRST_PAUSE_SECONDS
                self._stale.set()  # also on a keep-alive: time alone makes work overdue and workers offline
            case (
                "session.expired" | "stream.error"
            ):  # not permission.revoked: a new stream shows what is left
                self._closed_for = HubError.from_json(data["error"])

    async def _keep_state(self) -> NoReturn:
        client = self._new_client()  # it remembers ETags, so a list that is unchanged is not sent again
        while True:
            await self._stale.wait()
            self._stale = trio.Event()
            try:
                self.state = await in_thread(client, partial(_read_state, client))
            except HubError as error:
                _raise_unless_passing(error)
            await trio.sleep(_REFRESH_SECONDS)


def _read_state(client: Client) -> State:
    return State(Queues(client).summary(), client.get("/v1/tasks"), Approvals(client).list("pending"))


def _raise_unless_passing(error: HubError) -> None:
    if not (error.code.retryable or error.code is Code.INTERNAL_ERROR):
        raise error
