import json
from contextlib import AsyncExitStack, suppress
from functools import partial

import pytest
import trio
import trio.testing

from hub.serving import capacity
from hub.settings import MIB
from store import blobs
from tests.hub.faults.wires import connect, head, rest_of
from tests.hubs import new_key, refused, text_of
from tests.upstreams import until

CALLER_IS_ON_RECORD = "SELECT left_at IS NOT NULL OR NOT answer_owed FROM tasks WHERE title = 'up.big'"


@pytest.fixture
async def held():
    async with AsyncExitStack() as stack:
        yield stack


async def first_refusal(api, path="/v1/whoami", **request):
    """Requests on other connections take a moment to reach the hub."""
    with trio.fail_after(30):
        while (reply := await api.request("POST" if request else "GET", path, **request)).status_code != 429:  # noqa: ASYNC110
            await trio.sleep(0.01)
    assert (reply.json()["error"]["code"], reply.headers["retry-after"]) == ("RATE_LIMITED", "1")
    return reply.json()["error"]["message"]


async def trickle_until_cut_off(wire, byte):
    async with wire:
        with suppress(trio.BrokenResourceError), trio.fail_after(30):
            while True:
                await wire.send_all(byte)
                await trio.sleep(0.02)


async def served_again(api):
    with trio.fail_after(30):
        while (await api.request("GET", "/v1/whoami")).status_code != 200:  # noqa: ASYNC110
            await trio.sleep(0.01)


@pytest.mark.parametrize("settings", [{"max_active_requests": 8}])
async def test_a_flood_is_refused_unsent_and_leaves_room_for_others(hub, upstream, nursery, monkeypatch):
    monkeypatch.setattr(capacity, "_ACTIVE_SECONDS", 60)
    await hub.provider("up", upstream.http())
    flooder = await hub.admin.agent()
    for _ in range(4):
        nursery.start_soon(flooder.call, "up.slow_write")
    await until(lambda: len(upstream.effects) == 4)

    call = {"arguments": {"value": "refused"}, "idempotencyKey": new_key()}
    assert "at once" in await first_refusal(flooder, "/v1/tools/up.write/call", json=call)
    assert "at once" in await first_refusal(flooder, "/mcp", json={})
    await hub.admin.call("up.write", {"value": "other"})
    assert upstream.effects[4:] == ["other"]
    nursery.cancel_scope.cancel()


@pytest.mark.parametrize("settings", [{"max_active_requests": 4, "max_connections": 16}])
async def test_streams_and_long_polls_leave_the_room_for_calls(hub, upstream, held, monkeypatch):
    await hub.provider("up", upstream.http())
    task_id, poller = await hub.admin.submit("up.slow_read"), await hub.admin.agent()
    for _ in range(4):
        stream = await connect(hub, head(poller, "GET /v1/notifications/stream"))
        assert b" 200 " in await (await held.enter_async_context(stream)).receive_some()
    await poller.call("up.echo", {"text": "beside streams"})

    monkeypatch.setattr(capacity, "_ACTIVE_SECONDS", 0)
    for _ in range(6):
        poll = head(poller, f"GET /v1/tasks/{task_id}/result?waitMs=60000")
        await held.enter_async_context(await connect(hub, poll))
    assert "that wait" in await first_refusal(poller)
    await hub.admin.call("up.echo", {"text": "beside polls"})
    await held.aclose()
    await served_again(poller)


@pytest.mark.parametrize("settings", [{"max_bytes_in_flight": 2 * MIB}])
async def test_large_bodies_share_a_budget_that_a_disconnect_gives_back(hub):
    hog = await hub.admin.agent()
    async with await connect(hub, head(hog, "POST /mcp", f"Content-Length: {3 * MIB // 2}") + b"{"):
        assert "large" in await first_refusal(hog)
        assert "large" in await first_refusal(hub.admin, "/v1/originals?name=a", content=b"x" * MIB)
        assert (await hub.admin.request("POST", "/v1/originals?name=b", b"x" * (MIB // 4))).is_success
    await served_again(hog)
    assert (await hog.request("POST", "/v1/originals?name=c", b"x" * 2 * MIB)).is_success


@pytest.mark.parametrize("settings", [{"max_bytes_in_flight": MIB}])
async def test_a_stranger_cannot_reserve_the_budget_by_announcing_a_body(hub):
    announced = head(hub.anonymous, "POST /mcp", f"Content-Length: {MIB}", "Expect: 100-continue")
    async with await connect(hub, announced) as stranger:
        assert b" 100 " in await stranger.receive_some()
        assert (await hub.admin.request("POST", "/v1/originals?name=a", b"x" * (MIB // 2))).is_success


@pytest.mark.parametrize("settings", [{"max_bytes_in_flight": MIB}])
async def test_an_endless_body_sent_to_a_long_poll_is_not_kept(hub, upstream):
    await hub.provider("up", upstream.http())
    poll = f"GET /v1/tasks/{await hub.admin.submit('up.slow_read')}/result?waitMs=60000"
    chunks = b"10000\r\n%b\r\n" % (b"x" * 0x10000) * 20
    for framing, body in [("Transfer-Encoding: chunked", chunks), (f"Content-Length: {2**40}", b"x")]:
        wire = await connect(hub, head(hub.admin, poll, framing) + body)
        assert b"BODY_TOO_LARGE" in await rest_of(wire)


@pytest.mark.parametrize("settings", [{"max_bytes_in_flight": 16 * MIB}])
async def test_replies_that_nobody_reads_count_against_their_client(hub, upstream):
    await hub.provider("up", upstream.http())
    task_id, deaf = (await hub.admin.call("up.big", {"size": 10 * MIB}))["taskId"], await hub.admin.agent()
    async with await connect(hub, head(deaf, f"GET /v1/tasks/{task_id}/result")):
        assert "large" in await first_refusal(deaf)
        with refused("RATE_LIMITED"):
            await hub.admin.ended(task_id)
        assert text_of((await hub.admin.call("up.echo", {"text": "small"}))["result"]) == "small"
    await served_again(deaf)
    assert len(text_of((await deaf.ended(task_id))["result"])) == 10 * MIB


@pytest.mark.parametrize("settings", [{"max_bytes_in_flight": 16 * MIB}])
async def test_a_calls_large_result_waits_for_room_and_is_not_read_until_then(hub, upstream):
    await hub.provider("up", upstream.http())
    hog, asked = await hub.admin.agent(), {"size": 2 * MIB}
    first = await hub.admin.call("up.big", asked, idempotencyKey="asked-twice")
    stored = blobs.path_of(hub.folder, first["sha256"])
    aside, replies = stored.rename(stored.with_name("aside")), []

    async def ask_again():
        replies.append(await hub.admin.call("up.big", asked, idempotencyKey="asked-twice"))

    announced = head(hog, "POST /mcp", f"Content-Length: {15 * MIB}") + b"{"
    async with trio.open_nursery() as nursery, await connect(hub, announced):
        await first_refusal(hog)
        with refused("RATE_LIMITED"):
            await hub.admin.ended(first["taskId"])
        nursery.start_soon(ask_again)
        await trio.testing.wait_all_tasks_blocked(0.05)
        assert not replies
        aside.rename(stored)
    assert replies[0]["result"] == first["result"]


@pytest.mark.parametrize("settings", [{"max_bytes_in_flight": 16 * MIB}])
async def test_a_result_that_waited_for_room_is_kept_from_someone_who_lost_a_role_meanwhile(hub, upstream):
    await hub.provider("up", upstream.http())
    hog, ada = await hub.admin.agent(), await hub.person("ada")
    task_id = (await hub.admin.ended(await hub.admin.submit("up.big", {"size": 2 * MIB})))["taskId"]

    async def ask():
        result = await ada.rpc("tools/call", name="hub.task_result", arguments={"taskId": task_id})
        assert text_of(result).startswith("RESOURCE_BUSY")

    announced = head(hog, "POST /mcp", f"Content-Length: {15 * MIB}") + b"{"
    async with trio.open_nursery() as nursery, await connect(hub, announced):
        await first_refusal(hog)
        nursery.start_soon(ask)
        await trio.testing.wait_all_tasks_blocked(0.05)
        await hub.services.writer.submit(lambda tx: tx.run("DELETE FROM grants WHERE role = 'member'"))


@pytest.mark.parametrize("settings", [{"max_bytes_in_flight": 2 * MIB}])
async def test_a_write_whose_caller_gives_up_waiting_for_room_is_not_sent_again(hub, upstream):
    await hub.provider("up", upstream.http(), declaration={"tools": {"big": {"effect": "write"}}})
    hog, db, call = (
        await hub.admin.agent(),
        hub.services.db,
        {"name": "up.big", "arguments": {"size": 100_000}},
    )

    announced = head(hog, "POST /mcp", f"Content-Length: {2 * MIB - 1000}") + b"{"
    async with await connect(hub, announced):
        await first_refusal(hog)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(partial(hub.admin.rpc, "tools/call", **call))
            await until(lambda: db.value("SELECT 1 FROM tasks WHERE phase = 'delivered'"))
            await trio.testing.wait_all_tasks_blocked(0.02)
            nursery.cancel_scope.cancel()
        await trio.testing.wait_all_tasks_blocked(0.02)
    await until(lambda: db.value(CALLER_IS_ON_RECORD))

    repeated = await hub.admin.rpc("tools/call", **call)
    assert (upstream.count("tools/call"), "not sent again" in text_of(repeated)) == (1, True)


@pytest.mark.parametrize("accepted", ["application/json", "text/event-stream"])
async def test_a_write_whose_reply_breaks_off_is_not_sent_again(hub, upstream, accepted):
    await hub.provider("up", upstream.http(), declaration={"tools": {"big": {"effect": "write"}}})
    call = {"name": "up.big", "arguments": {"size": 8 * MIB}}  # more than the sockets hold
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).encode()

    sent = head(hub.admin, "POST /mcp", f"Accept: {accepted}", f"Content-Length: {len(body)}") + body
    async with await connect(hub, sent) as wire:
        await wire.receive_some(100)
    await until(lambda: hub.services.db.value(CALLER_IS_ON_RECORD))

    await hub.admin.rpc("tools/call", **call)
    assert upstream.count("tools/call") == 1


async def test_a_streamed_result_reaches_a_slow_reader_whole(hub, upstream, monkeypatch):
    monkeypatch.setattr("hub.mcp.channel._KEEP_ALIVE_SECONDS", 0.01)
    await hub.provider("up", upstream.http())
    call = {"name": "up.big", "arguments": {"size": 8 * MIB}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).encode()
    headers = "Accept: text/event-stream", "Connection: close", f"Content-Length: {len(body)}"

    wire = await connect(hub, head(hub.admin, "POST /mcp", *headers) + body)
    await wire.receive_some(100)
    await trio.testing.wait_all_tasks_blocked(0.05)

    assert b"hub/evidenceId" in (await rest_of(wire))[-500:]


@pytest.mark.parametrize("settings", [{"max_connections": 16}])
@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"POST /mcp HT",
        b"POST /v1/login HTTP/1.1\r\nHost: a\r\nCookie: <n>\r\nContent-Length: 9\r\n\r\n{",
    ],
)
async def test_stalled_clients_make_way_for_one_that_speaks_but_a_stream_stays(hub, held, sent):
    stream = await held.enter_async_context(
        await connect(hub, head(hub.admin, "GET /v1/notifications/stream"))
    )
    await stream.receive_some()
    stalled = [
        await held.enter_async_context(await connect(hub, sent.replace(b"<n>", b"%d" % number)))
        for number in range(48)
    ]
    await served_again(hub.admin)
    await rest_of(stalled[0])
    hub.services.stopping.set()
    assert (await rest_of(stream)).endswith(b"0\r\n\r\n")


@pytest.mark.parametrize("settings", [{"connection_idle_seconds": 0.2, "body_seconds": 0.2}])
async def test_a_client_that_trickles_or_stalls_is_let_go(hub):
    await trickle_until_cut_off(await connect(hub, b"GET /healthz HTTP/1.1\r\nX: "), b"x")

    stalled = await connect(hub, head(hub.admin, "POST /v1/tasks", "Content-Length: 9") + b"{")
    assert b"stopped arriving" in await rest_of(stalled)


@pytest.mark.parametrize("settings", [{"connection_idle_seconds": 0.2}])
async def test_a_client_that_never_reads_is_let_go(hub):
    material = (await hub.admin.request("POST", "/v1/originals?name=a.bin", b"\0" * 12 * MIB)).json()["data"]
    deaf = await connect(hub, head(hub.admin, f"GET /v1/materials/{material['id']}/content"))
    await trickle_until_cut_off(deaf, b"\n")
