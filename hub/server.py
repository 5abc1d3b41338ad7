"""The serving process: the doors on a socket, the first run, and a shutdown that drains."""

import secrets
import signal
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import structlog
import trio

from hub import host_door
from hub.operations.host import Host
from hub.services import Hub
from hub.serving import listening
from hub.serving.capacity import Capacity
from hub.serving.connections import Connections
from hub.serving.front import Front
from hub.serving.tuning import tune_process
from hub.settings import Settings
from hub.wiring import open_hub
from store.database import Aborted
from store.errors import Code, HubError
from store.folder import DataFolder
from store.identity import people
from store.tasks import draining

_LAST_REPLIES_SECONDS = 1
_QUESTIONS_SECONDS = 0.25

log = structlog.get_logger()


async def run(
    folder: DataFolder,
    settings: Settings,
    admin_password: str | None,
    announce: Callable[[str, str | None], None],
) -> None:
    """Serve until SIGTERM or SIGINT. `announce` gets the address and, if one was generated, the password."""
    tls = listening.tls_context(settings)
    with (
        listening.bind(settings) as listener,
        trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals,
    ):
        async with open_hub(folder, settings, listening.url_of(settings, listener)) as hub:
            generated = await _found_if_new(hub, admin_password)
            async with trio.open_nursery() as nursery:
                await nursery.start(host_door.serve, Host(hub.writer, hub.db), hub.stopping)
                connections: Connections = await nursery.start(serve, hub, listener, tls)
                tune_process()
                announce(hub.url, generated)
                await anext(signals)
                log.info("draining", seconds=settings.drain_seconds)
                with trio.move_on_after(settings.drain_seconds) as drain_time:
                    with trio.move_on_after(settings.drain_seconds / 2):  # runs call through the open door
                        await hub.queues.drain_runs()
                    hub.stopping.set()
                    await _drain(hub)
                last_replies = trio.current_time() + _LAST_REPLIES_SECONDS
                with trio.move_on_at(drain_time.deadline):
                    await connections.finish_replies(last_replies)
                nursery.cancel_scope.deadline = last_replies


async def serve(
    hub: Hub,
    listener: socket.socket,
    tls: ssl.SSLContext | None = None,
    task_status: trio.TaskStatus[Any] = trio.TASK_STATUS_IGNORED,
) -> None:
    """Answer requests until `hub.stopping` is set and the last of them has ended."""
    capacity = Capacity(hub.settings, listening.room_for_connections(hub.settings))
    await Connections(Front(hub, capacity), hub.settings, capacity, tls).serve(
        listener, hub.stopping, task_status
    )


async def _drain(hub: Hub) -> None:
    """Let the running tasks end. Those that ask a question, now or meanwhile, hear that nobody answered."""

    async def expire_questions() -> None:
        while True:
            with suppress(Aborted):
                await hub.writer.submit(draining.expire_questions)
            await trio.sleep(_QUESTIONS_SECONDS)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(expire_questions)
        await hub.queues.drain()
        nursery.cancel_scope.cancel()


async def _found_if_new(hub: Hub, chosen: str | None) -> str | None:
    if people.anyone_exists(hub.db):
        return None
    password = chosen or secrets.token_urlsafe(18)
    if len(password) < people.MIN_PASSWORD_LENGTH:
        message = f"HUB_ADMIN_PASSWORD needs at least {people.MIN_PASSWORD_LENGTH} characters."
        raise HubError(Code.INVALID_PAYLOAD, message)
    password_hash = await trio.to_thread.run_sync(people.hash_password, password)
    await hub.writer.submit(people.found_tenant, people.FIRST_TENANT, password_hash)
    return None if chosen else password
