"""The one place that builds the actors and connects them."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing

import structlog
import trio

from actors.allowances import Allowances
from actors.clock import ClockWatch
from actors.connectors import Connectors
from actors.courier import Courier
from actors.credentials.logins import Logins
from actors.credentials.supply import Credentials
from actors.events.feeds import Feeds
from actors.executor import Target
from actors.identity.device_logins import DeviceLogins
from actors.identity.passwords import Passwords
from actors.indexer import Indexer
from actors.parsers import Parsers
from actors.scheduler import Scheduler
from actors.tasks.desk import HubDesk
from actors.tasks.guard import Guard
from actors.tasks.progress import Progress
from actors.tasks.remote_queue import RemoteQueue
from actors.tasks.scope_queue import ScopeQueues
from actors.tasks.task import LiveTasks
from actors.tasks.worker import Worker
from actors.upstream.drift import ComparedFirst, DriftWatch
from actors.upstream.providers import Providers
from actors.waits import Waits
from actors.writer import Clock, Writer, wall_clock
from hub import logs
from hub.harness.running.on_demand import PerformerOnDemand
from hub.metrics import Metrics
from hub.services import Hub
from hub.settings import Settings
from store import blobs, receipts
from store.assets import changes
from store.bots import deliveries, firing
from store.database import Reader, Transaction
from store.folder import DataFolder
from store.ids import rfc3339
from store.migrations import migrate
from store.outbox import Appended
from store.profiles import Profiles
from store.signals import ProviderRetired, Queued, Stopped
from store.tasks import confirmations, inputs, recovery, workers
from store.upkeep import expiry, restoring
from store.vault import Vault

log = structlog.get_logger()

CHORES = [
    inputs.EXPIRY,
    changes.EXPIRY,
    confirmations.EXPIRY,
    workers.LEASE_EXPIRY,
    deliveries.SENDING,
]
DELETING_CHORES = [receipts.PRUNING, blobs.SWEEPING, expiry.BODY_EXPIRY]


@asynccontextmanager
async def open_writer(folder: DataFolder, clock: Clock = wall_clock) -> AsyncIterator[tuple[Writer, Reader]]:
    """Take the data folder for this process alone. The writer outlives whatever runs inside."""
    folder.create()
    with folder.locked():
        migrate(folder)
        with closing(Transaction(folder)) as tx, closing(Reader(folder)) as db:
            writer = Writer(tx, db, clock)
            async with trio.open_nursery() as nursery:
                nursery.start_soon(writer.run)
                yield writer, db
                nursery.cancel_scope.cancel()


@asynccontextmanager
async def open_hub(
    folder: DataFolder, settings: Settings, url: str, clock: Clock = wall_clock
) -> AsyncIterator[Hub]:
    async with open_writer(folder, clock) as (writer, db), trio.open_nursery() as nursery:
        vault, profiles, stops = Vault.open(folder), Profiles(folder.profiles), Waits()
        providers = providers_for(folder, settings, lambda target: drift.announced(target))
        credentials, logins = Credentials(writer, db, vault, profiles, clock, url), Logins(clock)
        drift: DriftWatch = DriftWatch(
            writer, db, providers, profiles, credentials, settings.drift_check_seconds
        )
        progress, remote_queue, parsers = Progress(), RemoteQueue(), Parsers()
        guard = Guard(writer, db, settings.hook_seconds, settings.max_hook_memory_bytes, settings.input_life)
        desk = HubDesk(writer, db, credentials, drift, guard, progress, settings.input_life)
        worker = Worker(
            desk,
            ComparedFirst(providers, drift),
            PerformerOnDemand(desk.runs, folder, settings, url),
            lambda order: profiles.approved(order.profile_digest),
            settings.upstream_call_seconds,
            settings.late_answer_seconds,
        )
        queues = ScopeQueues(LiveTasks(writer, worker), settings.max_running_tasks, settings.max_running_runs)
        feeds, stopping = Feeds(writer, db, settings.max_streams), trio.Event()

        _route_queued_tasks(writer, queues, remote_queue)
        metrics = Metrics(writer, db)  # before recovery, to count what it leaves unknown
        writer.listen(Appended, lambda event: logs.note_trouble(db, event))
        writer.listen(Stopped, lambda stopped: stops.wake(stopped.task_id))
        writer.listen(ProviderRetired, lambda retired: providers.retire(retired.provider_id))

        await nursery.start(parsers.run)
        await nursery.start(providers.run)
        await nursery.start(credentials.run)
        await nursery.start(logins.run)
        await nursery.start(drift.run)
        await nursery.start(guard.run)
        await nursery.start(worker.run)
        await nursery.start(queues.run)
        if taken_at := await writer.submit(restoring.settle_if_restored):
            log.warning("restored from a backup", taken=rfc3339(taken_at))
        await writer.submit(recovery.recover, settings.lease_life)
        nursery.start_soon(Indexer(writer, db).run)
        nursery.start_soon(feeds.run, stopping)
        await nursery.start(Courier(writer, profiles, clock).run)
        chores = [*CHORES, settings.retention.pruning, firing.chore(settings.max_queued_tasks)]
        chores += map(ClockWatch().cautious, DELETING_CHORES)
        nursery.start_soon(Scheduler(writer, db, clock, chores).run)

        yield Hub(
            settings=settings,
            url=url,
            clock=clock,
            db=db,
            writer=writer,
            vault=vault,
            parsers=parsers,
            passwords=Passwords(clock),
            device_logins=DeviceLogins(clock),
            visitor_rates=Allowances(),
            call_rates=Allowances(),
            profiles=profiles,
            credentials=credentials,
            logins=logins,
            drift=drift,
            executor=providers,
            desk=desk,
            guard=guard,
            queues=queues,
            remote_queue=remote_queue,
            progress=progress,
            stops=stops,
            feeds=feeds,
            metrics=metrics,
            stopping=stopping,
        )
        nursery.cancel_scope.cancel()


def providers_for(
    folder: DataFolder, settings: Settings, on_tools_changed: Callable[[Target], None] | None = None
) -> Connectors:
    servers = Providers(
        hidden=[folder.path],
        max_result_bytes=settings.max_result_bytes,
        idle_seconds=settings.provider_idle_seconds,
        max_sessions=settings.max_provider_sessions,
        on_tools_changed=on_tools_changed,
    )
    return Connectors(servers, hidden=[folder.path], max_result_bytes=settings.max_result_bytes)


def _route_queued_tasks(writer: Writer, queues: ScopeQueues, remote_queue: RemoteQueue) -> None:
    def reconsider(retired: ProviderRetired) -> None:
        """A claim by the embedded worker fails a task, runs it or sends it back, as its provider now stands."""
        for queued in remote_queue.give_up(retired.provider_id):
            queues.offer(queued)

    writer.listen(
        Queued, lambda queued: remote_queue.put(queued) if queued.lane.workers else queues.offer(queued)
    )
    writer.listen(Stopped, lambda _: remote_queue.stir())
    writer.listen(ProviderRetired, reconsider)
