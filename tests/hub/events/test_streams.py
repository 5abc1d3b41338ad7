import socket
import struct
from contextlib import AsyncExitStack, suppress

import pytest
import trio

from store.errors import HubError
from store.events import pages
from tests.hub.events.feeds import SMALL_WINDOW, a_task, emit, pruned_past, sql, sse, websocket
from tests.hubs import refused


@pytest.fixture(params=[sse, websocket])
def connect(request):
    return request.param


async def test_a_stream_catches_up_from_its_cursor_and_then_follows(hub, connect):
    bob = await hub.person("bob")
    seen, *missed = await emit(hub, 250)
    async with connect(hub, bob, f"cursor={seen}") as stream:
        assert [(await stream.next("notification"))["seq"] for _ in missed] == missed
        await stream.next("cursor")
        await emit(hub, to=hub.admin)
        [new] = await emit(hub, to=bob)
        assert (await stream.receive())[:2] == ("notification", new)
        assert (await stream.receive())[:2] == ("cursor", new)


async def test_last_event_id_wins_over_the_cursor_in_the_address(hub):
    first, second, third = await emit(hub, 3)
    async with sse(hub, hub.admin, f"cursor={first}", **{"last-event-id": str(second)}) as stream:
        assert (await stream.next("notification"))["seq"] == third
    with refused("INVALID_PAYLOAD"):
        async with sse(hub, hub.admin, **{"last-event-id": "yesterday"}):
            pass


@SMALL_WINDOW
async def test_an_idle_stream_is_not_expired_by_others(hub, connect):
    bob = await hub.person("bob")
    async with connect(hub, bob) as stream:
        await stream.next("cursor")
        await pruned_past(hub, (await emit(hub, 200, to=hub.admin))[100])
        [mine] = await emit(hub, to=bob)
        assert (await stream.next("notification"))["seq"] == mine


async def test_a_stream_closes_when_its_session_ends(hub, connect):
    bob = await hub.person("bob")
    async with connect(hub, bob) as stream:
        await bob.post("/v1/logout")
        assert (await stream.next("session.expired"))["error"]["code"] == "UNAUTHENTICATED"
        assert await stream.has_ended()
    with refused("UNAUTHENTICATED"):
        async with connect(hub, bob):
            pass


async def test_a_stream_closes_when_its_session_runs_out(hub):
    await sql(hub, "UPDATE tokens SET expires_at = ?", hub.now() + 400)
    with trio.fail_after(10):
        async with sse(hub, hub.admin) as stream:
            await stream.next("session.expired")
            assert await stream.has_ended()


async def test_a_lost_role_closes_a_stream_and_a_gained_one_widens_it(hub, connect):
    await hub.scope("lab")
    bob = await hub.person("bob")
    async with connect(hub, bob) as stream:
        await stream.next("cursor")
        await hub.person("bob", scope="lab")
        await emit(hub, scope="lab")
        assert (await stream.next("notification"))["scope"] == "lab"
        await hub.person("bob", "guest")
        await stream.next("permission.revoked")
        assert await stream.has_ended()


async def test_a_fault_closes_a_stream_without_showing_its_text(hub, connect, monkeypatch):
    async with connect(hub, hub.admin) as stream:
        await stream.next("cursor")
        monkeypatch.setattr(pages, "project", lambda *_: {}["a secret"])
        await emit(hub)
        said = await stream.next("stream.error")
        assert said["error"]["code"] == "INTERNAL_ERROR"
        assert "secret" not in str(said)
        assert await stream.has_ended()


async def test_stopping_the_hub_ends_streams(hub, connect):
    async with connect(hub, hub.admin) as stream:
        await stream.next("cursor")
        hub.services.stopping.set()
        assert await stream.has_ended()


async def test_four_streams_of_a_person_are_the_limit_across_tokens_and_transports(hub, connect):
    agent, bob = await hub.admin.agent(), await hub.person("bob")
    async with AsyncExitStack() as held:
        for transport in (sse, websocket):
            for api in (hub.admin, agent):
                await held.enter_async_context(transport(hub, api))
        with refused("NOTIFICATION_STREAM_LIMIT"):
            async with connect(hub, hub.admin):
                pass
        async with connect(hub, bob) as stream:
            await stream.next("cursor")


async def gets_a_slot(hub):
    with trio.fail_after(10):
        while True:
            with suppress(HubError):
                async with sse(hub, hub.admin) as stream:
                    return await stream.next("cursor")


UPGRADE = "upgrade: websocket\r\nconnection: upgrade\r\nsec-websocket-version: 13\r\nsec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"  # noqa: E501


@pytest.mark.parametrize("settings", [{"max_streams": 1}])
async def test_every_kind_of_disconnect_frees_the_slot(hub):
    for path, extra in [("stream", ""), ("ws", UPGRADE)]:
        head = f"GET /v1/notifications/{path} HTTP/1.1\r\nhost: hub\r\nauthorization: Bearer {hub.admin.token}\r\n"
        for waits_for_reply in (True, False):
            for reset in (True, False):
                async with await trio.open_tcp_stream("127.0.0.1", int(hub.url.rpartition(":")[2])) as peer:
                    await peer.send_all(f"{head}{extra}\r\n".encode())
                    if waits_for_reply:
                        assert (await peer.receive_some())[9:12] in (b"200", b"101")
                    if reset:
                        peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                assert await gets_a_slot(hub)
                await trio.testing.wait_all_tasks_blocked(0.01)

    async with websocket(hub, hub.admin) as stream:
        for _ in range(300):
            await stream.connection.send_message("chatter")
    assert await gets_a_slot(hub)


async def test_streams_and_long_polls_outlive_the_servers_default_timeouts(mock_clock, hub):
    """Those are 5 s for an idle connection, and 60 s for a request's body and for a response."""

    async def pass_time(seconds):
        await trio.testing.wait_all_tasks_blocked(0.02)
        mock_clock.jump(seconds)

    async def poll():
        polled.append(await hub.admin.get(path, after=after, waitMs=30_000))

    task_id, polled = await a_task(hub), []
    path = f"/v1/tasks/{task_id}/events"
    after = (await hub.admin.get(path))["after"]
    async with (
        sse(hub, hub.admin, f"cursor={after}") as one,
        websocket(hub, hub.admin, f"cursor={after}") as two,
    ):
        for _ in range(15):
            assert [(await stream.receive())[0] for stream in (one, two)] == ["cursor", "cursor"]
            await pass_time(20)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(poll)
            await pass_time(29)
            [seq] = await emit(hub, kind="task.delivered", task_id=task_id)
        assert [(await stream.next("notification"))["seq"] for stream in (one, two)] == [seq, seq]
    assert polled[0]["after"] == seq
