"""The executor for MCP servers: it gives each caller the right provider actor, and owns them all."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import trio
from trio.lowlevel import ParkingLot

from actors.executor import Exchange, Target
from actors.upstream import messages
from actors.upstream.discovery import patience
from actors.upstream.exchange import UpstreamExchange
from actors.upstream.http import HttpSession
from actors.upstream.provider import Provider, Setback
from actors.upstream.session import Session
from actors.upstream.stdio import StdioSession
from store import jsontext
from store.errors import Code, HubError

# The provider, its profile's digest, and whose state this is; None for the pool of a stateless server.
_Key: TypeAlias = tuple[str, str, str | None]


class Providers:
    """`max_sessions` counts for each provider alone, so that one that hangs cannot crowd out the others."""

    def __init__(
        self,
        *,
        hidden: Sequence[Path],
        max_result_bytes: int,
        idle_seconds: float,
        max_sessions: int,
        on_tools_changed: Callable[[Target], None] | None = None,
    ) -> None:
        self._hidden = hidden
        self._max_result_bytes = max_result_bytes
        self._idle_seconds = idle_seconds
        self._max_sessions = max_sessions
        self._on_tools_changed = on_tools_changed or (lambda target: None)
        self._nursery: trio.Nursery | None = None
        self._current: dict[_Key, Provider] = {}
        self._living: dict[str, set[Provider]] = {}  # also those that are retired and still in use
        self._setbacks: dict[_Key, Setback] = {}
        self._waiting_for_room = ParkingLot()

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        async with trio.open_nursery() as self._nursery:
            task_status.started()
            try:
                await trio.sleep_forever()
            finally:
                self._nursery = None

    def ready(self, target: Target) -> bool:
        provider = self._find(target)
        return provider is not None and provider.started.is_set()

    async def open(self, target: Target) -> Exchange:
        provider = await self._acquire(target)
        try:
            return UpstreamExchange(provider, await provider.session.reserve(target), self._acquire)
        except BaseException:
            provider.release()
            raise

    def retire(self, provider_id: str) -> None:
        """End the provider's processes and sessions, each once its exchanges are closed."""
        for provider in self._living.get(provider_id, ()):
            provider.retire()
        self._setbacks = {key: setback for key, setback in self._setbacks.items() if key[0] != provider_id}

    def _find(self, target: Target) -> Provider | None:
        pool = self._current.get((target.provider_id, target.profile.digest, None))
        if pool and pool.usable:
            return pool
        own = self._current.get(_key(target))
        # A child was given its secret when it started; over HTTP, each request carries one.
        if own and own.usable and (target.profile.url or own.target.secret == target.secret):
            return own
        return None

    async def _acquire(self, target: Target) -> Provider:
        provider = self._find(target) or await self._find_room(target)
        provider.hold()
        try:
            if not provider.started.is_set():
                await provider.started.wait()
            if provider.error:
                raise provider.error.with_details()
        except BaseException:
            provider.release()
            raise
        return provider

    async def _find_room(self, target: Target) -> Provider:
        with trio.move_on_after(patience(target.profile)):
            while not (provider := self._find(target) or self._start(target)):
                await self._waiting_for_room.park()
            return provider
        what = f"has all of its {self._max_sessions} sessions in use; try again later"
        raise messages.failure(target, Code.RESOURCE_BUSY, what)

    def _start(self, target: Target) -> Provider | None:
        key = _key(target)
        if self._nursery is None:
            raise HubError(Code.SOURCE_UNREACHABLE, "The hub is stopping. Try again once it is back.")
        if (setback := self._setbacks.get(key)) and trio.current_time() < setback.until:
            raise setback.error.with_details()
        if outdated := self._current.pop(key, None):
            outdated.retire()
        if not self._make_room(target.provider_id):
            return None
        provider = self._current[key] = Provider(target, self._new_session, self._announce_room)
        self._living.setdefault(target.provider_id, set()).add(provider)
        self._nursery.start_soon(self._own, key, provider)
        return provider

    def _make_room(self, provider_id: str) -> bool:
        counted = [each for each in self._living.get(provider_id, ()) if each.usable or each.holders]
        if len(counted) < self._max_sessions:
            return True
        if idle := [each for each in counted if not each.holders]:
            min(idle, key=lambda each: each.last_used).retire()
        return bool(idle)

    def _announce_room(self) -> None:
        if self._waiting_for_room:
            self._waiting_for_room.unpark_all()

    def _new_session(self, target: Target) -> Session:
        if target.profile.url:
            return HttpSession(target, self._max_result_bytes, self._on_tools_changed)
        if target.secret is not None and not target.profile.credential_env:
            raise HubError(
                Code.INVALID_PROFILE,
                f"Profile {target.profile.name!r} has no place for a credential. "
                "Name the variable that the server reads in credential_env.",
            )
        return StdioSession(target, self._max_result_bytes, self._on_tools_changed, self._hidden)

    async def _own(self, key: _Key, provider: Provider) -> None:
        try:
            await provider.run(self._idle_seconds, lambda: self._note_start(key, provider))
        finally:
            self._living[provider.target.provider_id].discard(provider)
            for place in (key, (*key[:2], None)):
                if self._current.get(place) is provider:
                    del self._current[place]
            self._announce_room()

    def _note_start(self, key: _Key, provider: Provider) -> None:
        earlier = self._setbacks.pop(key, None)
        if provider.error:
            # A refused credential says nothing about the next one.
            if provider.error.code not in (Code.SOURCE_LOGIN_EXPIRED, Code.FORBIDDEN_ACTION):
                self._setbacks[key] = Setback.after(provider.error, earlier)
            return
        if provider.session.stateless and provider.usable:
            pool = self._current.get(place := (*key[:2], None))
            if pool and pool.usable:
                provider.retire()
                return
            self._current[place] = provider
            self._announce_room()
        self._on_tools_changed(provider.target)


def _key(target: Target) -> _Key:
    if not target.profile.shared:
        owner = target.caller_id
    elif target.profile.url or target.secret is None:
        owner = ""
    else:  # even a shared child serves only those whose secret it holds
        owner = jsontext.sha256(target.secret.encode())
    return target.provider_id, target.profile.digest, owner
