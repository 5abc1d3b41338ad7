"""An upstream that answers garbage, for ever or 100 MB, behind a real `hub serve`."""

import itertools
import json
import sys
from contextlib import suppress
from functools import partial

import pytest
import trio

from tests.hub.faults.wires import peak_megabytes
from tests.hubs import hub_process, refused, text_of
from tests.upstreams import tool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak of memory from /proc")

OK = b"HTTP/1.1 200 OK\r\n"
EVENTS = OK + b"Content-Type: text/event-stream\r\n\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
PING = b'data: {"jsonrpc": "2.0", "id": 1, "method": "ping"}\n\n'
PIECE = b"x" * 2**16
# The opening of a reply, and what then follows without end.
REPLIES = {
    "noise": (b"", bytes(range(256))),
    "headers": (OK, b"X-More: more\r\n" * 1000),
    "interim replies": (b"", b"HTTP/1.1 100 Continue\r\n\r\n" * 1000),
    "100 MB": (OK + b"Content-Length: 100000000\r\n\r\n", PIECE),
    "chunks": (CHUNKED, b"10000\r\n%b\r\n" % PIECE),
    "one event": (EVENTS + b"data: ", PIECE),
    "an error page": (b"HTTP/1.1 500 Oops\r\n\r\n", PIECE),
    "comments": (EVENTS, b": still here\n\n" * 1000),
    "requests": (EVENTS, PING * 1000),
    "silence": (OK, b""),
}
HANDSHAKE = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "tools": [tool("write", {})]}


async def misbehave(heard, stream):
    with suppress(trio.BrokenResourceError):
        async for request in stream:
            message = json.loads(request.partition(b"\r\n\r\n")[2])
            if message.get("method") == "tools/call":
                heard.append(how := message["params"]["arguments"]["how"])
                opening, endless = REPLIES[how]
                for part in itertools.chain([opening], itertools.repeat(endless) if endless else []):
                    await stream.send_all(part)
            else:
                body = json.dumps({"jsonrpc": "2.0", "id": message.get("id"), "result": HANDSHAKE}).encode()
                await stream.send_all(OK + b"Content-Length: %d\r\n\r\n%b" % (len(body), body))


async def test_whatever_an_upstream_answers_the_write_is_unknown_and_memory_is_bounded(
    tmp_path, nursery, upstream
):
    heard = []
    [listener] = await nursery.start(partial(trio.serve_tcp, partial(misbehave, heard), 0, host="127.0.0.1"))
    limits = {"HUB_MAX_RESULT_BYTES": "1000000", "HUB_LATE_ANSWER_SECONDS": "0.1"}
    async with hub_process(tmp_path / "data", **limits) as hub:
        await hub.provider(
            "bad", {"url": f"http://127.0.0.1:{listener.socket.getsockname()[1]}", "timeout": 1}
        )
        await hub.provider("child", upstream.stdio())
        peak_megabytes(hub)
        before = peak_megabytes(hub)

        for task_id in [await hub.admin.submit("bad.write", {"how": how}) for how in REPLIES]:
            assert (await hub.admin.ended(task_id))["phase"] == "unknown"
        with refused("RESULT_TOO_LARGE"):
            await hub.admin.call("child.big", {"size": 100_000_000})

        assert text_of((await hub.admin.call("child.echo", {"text": "fine"}))["result"]) == "fine"
        assert sorted(heard) == sorted(REPLIES)
        assert peak_megabytes(hub) - before < 30
        assert "Traceback" not in hub.log.read_text()
