"""The worker's process: its own profiles and providers, and a shutdown that drains."""

import signal
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

import httpx2
import trio

from actors.tasks.worker import Worker
from hub.harness.running.performer import Performer
from hub.remote.desk import RemoteDesk
from hub.remote.shift import Shift
from hub.settings import Settings
from hub.wiring import providers_for
from store.errors import Code, HubError
from store.folder import DataFolder
from store.profiles import Profile, Profiles
from store.tasks.leases import Order


async def run(
    url: str, token: str, folder: DataFolder, settings: Settings, slots: int, announce: Callable[[], None]
) -> None:
    """Work until SIGTERM or SIGINT. `announce` is called once the hub has accepted the token."""
    folder.create()
    http = httpx2.AsyncClient(
        base_url=url,
        trust_env=url.startswith("https:"),  # a proxy must not be shown the token in the clear
        headers={"authorization": f"Bearer {token}"},
        limits=httpx2.Limits(max_connections=None),
    )
    desk, providers = RemoteDesk(http), providers_for(folder, settings)
    worker = Worker(
        desk,
        providers,
        Performer(desk, folder, settings, url),
        partial(_own_copy, Profiles(folder.profiles)),
        settings.upstream_call_seconds,
        settings.late_answer_seconds,
    )
    shifts = Shift(desk, worker, slots, runs=False), Shift(desk, worker, settings.max_running_runs, runs=True)
    async with http, trio.open_nursery() as nursery:
        await desk.renew((), draining=False)
        await nursery.start(providers.run)
        await nursery.start(worker.run)
        await nursery.start(_drain_on_signal, shifts, nursery.cancel_scope, settings.drain_seconds)
        announce()
        async with trio.open_nursery() as working:
            for shift in shifts:
                working.start_soon(shift.run)
        nursery.cancel_scope.cancel()


async def _drain_on_signal(
    shifts: Iterable[Shift], process: trio.CancelScope, seconds: float, task_status: trio.TaskStatus[None]
) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        task_status.started()
        await anext(signals)
    for shift in shifts:
        shift.drain()
    process.relative_deadline = seconds


def _own_copy(profiles: Profiles, order: Order) -> Profile:
    """The hub names a profile and its digest. What runs is only ever what this host's operator wrote."""
    with suppress(HubError):
        return profiles.approved(order.profile_digest)
    if (profile := profiles.keep(order.profile)).digest != order.profile_digest:
        message = (
            f"The worker's copy of the profile {order.profile} is not the approved one. Nothing was sent."
        )
        raise HubError(Code.SOURCE_NOT_APPROVED, message)
    return profile
