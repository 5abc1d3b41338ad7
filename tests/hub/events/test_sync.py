import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from functools import partial

import pytest
import trio

from hub.client import Client, carriers
from hub.client.sync import Sync
from tests.hub.events.feeds import SMALL_WINDOW, a_task, emit, pruned_past
from tests.hubs import refused
from tests.upstreams import until


class Proxy:
    """Stands before the hub, refuses some paths as a strict proxy would, and can be unplugged."""

    def __init__(self, hub, blocked):
        self.port, self.blocked = int(hub.url.rpartition(":")[2]), blocked
        self.plugged, self.connections = True, []

    def unplug(self):
        self.plugged = False
        for connection in self.connections:
            connection.cancel()

    async def serve(self, near):
        async def pipe(source, sink):
            try:
                async for data in source:
                    await sink.send_all(data)
            except trio.BrokenResourceError:
                pass
            nursery.cancel_scope.cancel()

        head = await near.receive_some()
        if not self.plugged or any(path.encode() in head for path in self.blocked):
            await near.send_all(
                b"HTTP/1.1 502 Bad Gateway\r\ncontent-length: 2\r\nconnection: close\r\n\r\nno"
            )
            return
        async with await trio.open_tcp_stream("127.0.0.1", self.port) as far, trio.open_nursery() as nursery:
            self.connections.append(nursery.cancel_scope)
            await far.send_all(head)
            nursery.start_soon(pipe, near, far)
            nursery.start_soon(pipe, far, near)


@asynccontextmanager
async def synced(hub, api, blocked=()):
    proxy, seen = Proxy(hub, blocked), []
    async with trio.open_nursery() as nursery:
        [listener] = await nursery.start(partial(trio.serve_tcp, proxy.serve, 0, host="127.0.0.1"))
        client = Client(f"http://127.0.0.1:{listener.socket.getsockname()[1]}", api.token)
        sync = Sync(
            client, on_notification=lambda item: seen.append(item["seq"]), on_gap=lambda: seen.append("gap")
        )
        nursery.start_soon(sync.run)
        await until(lambda: sync.state)
        yield sync, proxy, seen
        nursery.cancel_scope.cancel()


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(carriers, "POLL_SECONDS", 0.02)
    monkeypatch.setattr("hub.client.sync._REFRESH_SECONDS", 0.02)
    monkeypatch.setattr("hub.client.sync._FIRST_PAUSE_SECONDS", 0.02)


CARRIERS = {"websocket": [], "sse": ["/ws"], "polling": ["/ws", "/stream"]}


@pytest.mark.parametrize("carrier", CARRIERS)
async def test_the_best_carrier_that_works_is_used_and_nothing_is_lost_across_a_disconnect(hub, carrier):
    await emit(hub)
    async with synced(hub, hub.admin, CARRIERS[carrier]) as (sync, proxy, seen):
        assert sync.carrier == carrier
        expected = await emit(hub, 2)
        await until(lambda: seen == expected)
        proxy.unplug()
        await until(lambda: sync.carrier is None)
        expected += await emit(hub, 250)
        proxy.plugged = True
        await until(lambda: len(seen) >= len(expected))
    assert seen == expected


@SMALL_WINDOW
async def test_after_too_long_away_the_gap_is_told_and_the_state_is_read_anew(hub):
    async with synced(hub, hub.admin) as (sync, proxy, seen):
        proxy.unplug()
        await until(lambda: sync.carrier is None)
        task_id = await a_task(hub, phase="unknown")
        later = await emit(hub, 100)
        await pruned_past(hub, later[-31])
        proxy.plugged = True
        await until(lambda: later[-1] in seen and sync.state.tasks)
    assert seen == ["gap", *later[1 - len(seen) :]]
    assert (sync.state.tasks[0]["taskId"], sync.state.queues["exceptions"]["count"]) == (task_id, 1)


async def test_the_sync_goes_on_with_a_lesser_role(hub):
    async with synced(hub, await hub.person("bob")) as (_, _, seen):
        await hub.person("bob", "guest")
        expected = await emit(hub)
        await until(lambda: seen == expected)


async def test_an_ended_session_is_only_reported(hub):
    bob = await hub.person("bob")
    sync = Sync(Client(hub.url, bob.token))

    async def sign_out():
        await until(lambda: sync.state)
        await bob.post("/v1/logout")

    async with trio.open_nursery() as nursery:
        nursery.start_soon(sign_out)
        for attempt in (sync, Sync(Client(hub.url, bob.token), 0)):
            with refused("UNAUTHENTICATED"):
                await attempt.run()


async def test_watch_prints_a_line_for_each_notification_and_asks_for_a_login_at_the_end(hub, tmp_path):
    bob = await hub.person("bob")
    environment = os.environ | {"HUB_URL": hub.url, "HUB_TOKEN": bob.token, "HOME": str(tmp_path)}
    command = [sys.executable, "-m", "hub", "watch", "--json"]
    watch = await trio.lowlevel.open_process(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    try:
        assert "synced 0 s ago" in (await watch.stderr.receive_some()).decode()
        [seq] = await emit(hub)
        assert json.loads(await watch.stdout.receive_some())["seq"] == seq
        await bob.post("/v1/logout")
        assert await watch.wait() == 1
        assert "hub login" in (await watch.stderr.receive_some()).decode()
    finally:
        watch.kill()
        await watch.stdout.aclose()
        await watch.stderr.aclose()
