"""Ten times the callers that the hub has room for, none of whom heeds Retry-After, with small and large calls."""

import itertools
import json
import statistics
import time
from collections import Counter
from contextlib import suppress
from urllib.parse import urlsplit

import attrs
import trio

from bench.listeners import allow_many_sockets
from bench.servers.echo import Echo, start_echo
from bench.servers.hub import Hub, start_hub
from bench.stage import BenchError, Stage
from bench.table import Column, Table
from hub.settings import MIB, Settings

LARGE = 4 * MIB
# One token gets half of the hub's room.
SMALL_ROOM, LARGE_ROOM = Settings().max_active_requests // 2, Settings().max_bytes_in_flight // 2 // LARGE
CROWDS = {
    "small, full": (SMALL_ROOM, 0),
    "small, 10x": (10 * SMALL_ROOM, 0),
    "4 MiB, full": (LARGE_ROOM, LARGE),
    "4 MiB, 10x": (10 * LARGE_ROOM, LARGE),
}
_numbers = itertools.count()


@attrs.define
class Seen:
    statuses: Counter[int] = attrs.Factory(Counter)
    seconds: list[float] = attrs.Factory(list)


def run(stage: Stage) -> Table:
    allow_many_sockets()
    rows = {name: _measure(stage, start_echo(stage), *crowd) for name, crowd in CROWDS.items()}
    headings = ("answered/s", "refused/s", "peak MB", "another token's\nmedian ms")
    columns = [
        Column(text, {name: row[at] for name, row in rows.items()}) for at, text in enumerate(headings)
    ]
    return Table("Overload: each call is answered, or refused with Retry-After and never sent", columns)


def _measure(stage: Stage, echo: Echo, callers: int, size: int) -> tuple[float, ...]:
    hub, crowd, bystander = start_hub(stage), Seen(), Seen()
    hub.add_provider("echo", echo.url)
    flooding, quiet = (hub.agent_headers()["Authorization"] for _ in range(2))

    async def flood() -> None:
        until = trio.current_time() + 3 * stage.options.seconds
        async with trio.open_nursery() as nursery:
            nursery.start_soon(_call, hub, quiet, b"", until, bystander)
            padding = b"x" * size
            for _ in range(callers):
                nursery.start_soon(_call, hub, flooding, padding, until, crowd)

    hub.server.peak_megabytes()
    began = time.monotonic()
    try:
        trio.run(flood)
    except* BenchError as errors:
        raise errors.exceptions[0] from None
    seconds, peak = time.monotonic() - began, hub.server.peak_megabytes()
    if (arrived := echo.calls()) != (answered := crowd.statuses[200] + bystander.statuses[200]):
        raise BenchError(f"The hub answered {answered} calls, and the upstream saw {arrived}.")
    if bystander.statuses[429]:
        raise BenchError("One token's flood had another token refused.")
    hub.server.kill()
    waited = statistics.median(bystander.seconds) * 1000
    return crowd.statuses[200] / seconds, crowd.statuses[429] / seconds, peak, waited


async def _call(hub: Hub, authorization: str, padding: bytes, until: float, seen: Seen) -> None:
    address = urlsplit(hub.server.url)
    while trio.current_time() < until:
        async with await trio.open_tcp_stream(address.hostname or "", address.port or 0) as wire:
            while (began := trio.current_time()) < until:
                text = f"call-{next(_numbers)}"
                opening = f'{{"idempotencyKey": "key-{text}", "arguments": {{"text": "{text}", "more": "'
                head = (
                    f"POST /v1/tools/echo.echo/call HTTP/1.1\r\nHost: hub\r\nAuthorization: {authorization}\r\n"
                    f"Content-Length: {len(opening) + len(padding) + 3}\r\n\r\n{opening}"
                )
                with suppress(trio.BrokenResourceError):  # a refusal does not wait for all of a long body
                    for part in (head.encode(), padding, b'"}}') if padding else (head.encode() + b'"}}',):
                        await wire.send_all(part)
                status = await _status_of_reply(wire, text)
                seen.statuses[status] += 1
                seen.seconds.append(trio.current_time() - began)
                if padding and status == 429:
                    break


async def _status_of_reply(wire: trio.SocketStream, text: str) -> int:
    heard = b""
    while not heard.endswith(b"}}"):
        if not (more := await wire.receive_some()):
            raise BenchError(f"The hub hung up after {heard!r}")
        heard += more
    head, _, body = heard.partition(b"\r\n\r\n")
    if f'"echo:{text}"'.encode() in body:
        return 200
    if b"retry-after: 1" in head and json.loads(body)["error"]["code"] == "RATE_LIMITED":
        return int(head.split()[1])
    raise BenchError(f"Under overload the hub answered {heard[:600]!r}")
