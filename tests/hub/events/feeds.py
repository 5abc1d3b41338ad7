"""Writing events straight into a test's hub, and reading its streams with clients that are not ours."""

import json
from contextlib import asynccontextmanager

import pytest
import trio
import trio_websocket

from hub.client.carriers import open_websocket
from store import blobs, outbox
from store.errors import HubError
from store.identity.scopes import EVERYONE
from store.signals import Due
from store.tasks import records
from store.tasks.records import Flow, Phase

SMALL_WINDOW = pytest.mark.parametrize("settings", [{"min_events": 10, "max_events": 30}])


async def a_task(hub, owner=None, phase="queued", *, private=False, scope="main"):
    """Handed-over work that no worker is told of, so that it stays as it is."""
    caller = hub.caller(owner or hub.admin)

    def create(tx):
        scope_id = tx.value("SELECT id FROM scopes WHERE name = ?", scope)
        reader_id, given = caller.id if private else EVERYONE, blobs.prepare(tx.folder, b"{}")
        return records.create(
            tx, caller.id, scope_id, reader_id, Flow.EXECUTION, "Work", Phase(phase), given
        ).id

    return await hub.services.writer.submit(create)


async def move(hub, task_id, phase):
    await hub.services.writer.submit(lambda tx: records.move(tx, records.get(tx, task_id), Phase(phase)))


async def emit(hub, count=1, *, to=None, scope="main", kind="asset.running", task_id=None, **facts):
    """Commit events for a person or the whole scope, and give their seqs."""
    reader_id = hub.caller(to).id if to else EVERYONE

    def append(tx):
        scope_id = tx.value("SELECT id FROM scopes WHERE name = ?", scope)
        before = outbox.window(tx).head
        for _ in range(count):
            outbox.append(tx, kind, scope_id, reader_id, task_id, **facts)
        return list(range(before + 1, before + count + 1))

    return await hub.services.writer.submit(append)


async def pruned_past(hub, seq):
    """Wait until the scheduler has pruned the event `seq`."""
    await hub.services.writer.submit(lambda tx: tx.signal(Due(0)))
    with trio.fail_after(10):
        while outbox.window(hub.services.db).floor < seq:
            await hub.services.writer.submit(lambda tx: None)


async def sql(hub, statement, *params):
    await hub.services.writer.submit(lambda tx: tx.run(statement, *params))


def seqs(page):
    return [item["seq"] for item in page["items"]]


class Stream:
    def __init__(self, receive):
        self.receive = receive  # gives (event, id, data), or None at the end

    async def next(self, wanted):
        """The data of the next such message. Only cursor messages may come before it."""
        while (message := await self.receive())[0] != wanted:
            assert message[0] == "cursor", message
        return message[2]

    async def has_ended(self):
        return await self.receive() is None


@asynccontextmanager
async def sse(hub, api, query="", **headers):
    headers["authorization"] = f"Bearer {api.token}"
    async with api.http.sse(f"/v1/notifications/stream?{query}", headers=headers, timeout=None) as source:
        if source.response.is_error:
            raise HubError.from_json(json.loads(await source.response.aread())["error"])
        outbound, inbound = trio.open_memory_channel(float("inf"))

        async def pump():
            """Cancelled only inside httpx2, whose generators cannot be left half way."""
            with outbound:
                async for message in source:
                    outbound.send_nowait((message.event, int(message.id or 0), message.json()))

        async with trio.open_nursery() as nursery:
            nursery.start_soon(pump)
            yield Stream(lambda: anext(inbound, None))
            nursery.cancel_scope.cancel()


@asynccontextmanager
async def websocket(hub, api, query=""):
    async def receive():
        try:
            return tuple(json.loads(await connection.get_message()).values())
        except trio_websocket.ConnectionClosed:
            return None

    async with open_websocket(f"{hub.url}/v1/notifications/ws?{query}", api.token) as connection:
        stream = Stream(receive)
        stream.connection = connection
        yield stream
