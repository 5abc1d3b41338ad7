"""Notices when an upstream's tools or a profile's file no longer match what was approved."""

from collections.abc import Sequence

import structlog
import trio
from attrs import Factory, define, frozen

from actors.credentials.supply import Credentials
from actors.executor import Exchange, Executor, Target
from actors.upstream.discovery import discover
from actors.writer import Writer
from store.assets import records
from store.database import Reader
from store.errors import HubError
from store.identity import scopes
from store.identity.scopes import Scope
from store.profiles import Profiles
from store.providers import catalog, comparison, drift, registration
from store.providers.comparison import WITHHOLDING, Change
from store.providers.pinned import Provider

_LONGEST_PAUSE = 1.0  # after a listing, however often the upstream announces a change
_LONGEST_HOLD = 5.0  # after a handshake or an announcement, if the listing is slow to come

log = structlog.get_logger()


@define
class _Watch:
    due_at: float = -1.0  # when a call next leads to a listing
    listing: bool = False
    callers: set[str] = Factory(set)  # through whose sessions to list
    # Whose session last showed a change. An older child of someone else's cannot undo that.
    witness: str | None = None
    announced: int = 0  # handshakes and announcements so far
    answered: int = 0  # how many of them a listing has followed
    hold_until: float = -1.0
    held: trio.lowlevel.ParkingLot = Factory(trio.lowlevel.ParkingLot)
    pause: trio.CancelScope = Factory(trio.CancelScope)  # a held call cuts it short


class DriftWatch:
    def __init__(
        self,
        writer: Writer,
        db: Reader,
        executor: Executor,
        profiles: Profiles,
        credentials: Credentials,
        check_seconds: float,
    ) -> None:
        self._writer = writer
        self._db = db
        self._executor = executor
        self._profiles = profiles
        self._credentials = credentials
        self._check_seconds = check_seconds
        self._watches: dict[str, _Watch] = {}
        self._reading = trio.Lock()
        self._nursery: trio.Nursery

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        async with trio.open_nursery() as self._nursery:
            await self._sweep()  # an edit made while the hub was down holds from its first call
            task_status.started()
            while True:
                await trio.sleep(self._check_seconds)
                await self._sweep()

    def used(self, provider_id: str, caller_id: str) -> None:
        """A call is going out. A stateless upstream announces nothing, so use is the cue to look again."""
        watch = self._watches.get(provider_id)
        if watch and watch.due_at <= trio.current_time():
            self._look(provider_id, caller_id)

    def announced(self, target: Target) -> None:
        """The upstream has just shaken hands, or says that its tools have changed."""
        if target.provider_id in catalog.providers(self._db):
            watch = self._look(target.provider_id, target.caller_id)
            watch.announced += 1
            watch.hold_until = trio.current_time() + _LONGEST_HOLD

    def doubts(self, provider_id: str) -> bool:
        watch = self._watches.get(provider_id)
        return watch is not None and watch.answered < watch.announced

    async def compared(self, provider_id: str) -> None:
        """Wait until a listing has followed every handshake and announcement so far."""
        if not self.doubts(provider_id):
            return
        watch = self._watches[provider_id]
        awaited = watch.announced
        watch.pause.cancel()
        with trio.move_on_at(watch.hold_until):
            while watch.answered < awaited:
                await watch.held.park()

    async def read_profiles(self) -> None:
        """Compare the file of every running provider with its approved digest."""
        async with self._reading:
            running = [
                (each, scopes.get(self._db, each.scope_id)) for each in catalog.providers(self._db).values()
            ]
            for provider, change in await trio.to_thread.run_sync(self._profile_changes, running):
                if drift.is_news(self._db, provider, change):
                    await self._writer.submit(drift.note_profile, provider, change)

    def _profile_changes(
        self, running: Sequence[tuple[Provider, Scope]]
    ) -> list[tuple[Provider, Change | None]]:
        return [(each, registration.profile_change(self._profiles, each, scope)) for each, scope in running]

    async def _sweep(self) -> None:
        try:
            await self.read_profiles()
            for provider in catalog.providers(self._db).values():
                if self._may_revert_unseen(provider):
                    self._look(provider.id, records.asset(self._db, provider.id).owner_id)
        except Exception:
            log.exception("drift sweep failed")

    def _may_revert_unseen(self, provider: Provider) -> bool:
        """Nobody calls a withheld tool. A server that is the same for all can be asked without a call."""
        known = drift.of(self._db, provider.id)
        return (
            known.profile is not Change.CLOSED
            and not WITHHOLDING.isdisjoint(known.tools.values())
            and not provider.declaration.credential.per_caller
        )

    def _look(self, provider_id: str, caller_id: str) -> _Watch:
        watch = self._watches.setdefault(provider_id, _Watch())
        watch.due_at = trio.current_time() + self._check_seconds
        watch.callers.add(caller_id)
        if not watch.listing:
            watch.listing = True
            self._nursery.start_soon(self._keep_looking, provider_id, watch)
        return watch

    async def _keep_looking(self, provider_id: str, watch: _Watch) -> None:
        while watch.callers:
            caller_ids, watch.callers = watch.callers, set()
            announced, watch.pause = watch.announced, trio.CancelScope()
            try:
                if provider := catalog.providers(self._db).get(provider_id):
                    await self._check(provider, watch, caller_ids)
            except HubError as error:
                log.info("tools not compared", provider=provider_id, code=error.code)
            except Exception:
                log.exception("drift check failed", provider=provider_id)
            watch.answered = announced
            watch.held.unpark_all()
            with watch.pause:
                await trio.sleep(min(_LONGEST_PAUSE, self._check_seconds))
        watch.listing = False

    async def _check(self, provider: Provider, watch: _Watch, caller_ids: set[str]) -> None:
        """Where sessions disagree, a tool that differs in any of them is withheld."""
        found: dict[str, Change] | None = None
        for caller_id in caller_ids | ({watch.witness} if watch.witness else set()):
            if (seen := await self._compare(provider, caller_id)) is None:
                continue
            found = comparison.worst(found or {}, seen)
            if not WITHHOLDING.isdisjoint(drift.tool_changes(self._db, provider, seen).values()):
                watch.witness = caller_id
        if (
            found is not None
            and drift.tool_changes(self._db, provider, found) != drift.of(self._db, provider.id).tools
        ):
            await self._writer.submit(drift.note_tools, provider, found)

    async def _compare(self, provider: Provider, caller_id: str) -> dict[str, Change] | None:
        """None if this caller has no way to the upstream now. A child is never started for this."""
        profile = self._profiles.approved(provider.profile_digest)
        try:
            secret = await self._credentials.secret_for(provider, caller_id)
            target = Target(provider.id, profile, caller_id, secret, provider.declaration.allow_plain_http)
            if not (self._executor.ready(target) or (profile.url and self._may_revert_unseen(provider))):
                return None
            listed = await discover(self._executor, target)
        except HubError as error:
            log.info("tools not listed", provider=provider.id, code=error.code)
            return None
        pinned_tools = records.revision(self._db, provider.revision_id).manifest["provides"]["tools"]
        return await trio.to_thread.run_sync(comparison.compare, pinned_tools, listed)


@frozen
class ComparedFirst:
    """The executor for calls. They wait out a doubt before their intent, which refuses a withheld tool."""

    _executor: Executor
    _drift: DriftWatch

    def ready(self, target: Target) -> bool:
        return self._executor.ready(target) and not self._drift.doubts(target.provider_id)

    async def open(self, target: Target) -> Exchange:
        exchange = await self._executor.open(target)
        try:
            await self._drift.compared(target.provider_id)
        except BaseException:
            exchange.close()
            raise
        return exchange

    def retire(self, provider_id: str) -> None:
        self._executor.retire(provider_id)
