"""Clients on bare sockets, which can stall, and what a hub's process holds meanwhile."""

import re
from pathlib import Path

import trio


async def connect(hub, sent=b""):
    wire = await trio.open_tcp_stream("127.0.0.1", int(hub.url.rpartition(":")[2]))
    await wire.send_all(sent)
    return wire


def head(api, line, *headers):
    lines = [f"{line} HTTP/1.1", "Host: hub", f"Authorization: Bearer {api.token}", *headers]
    return "\r\n".join([*lines, "", ""]).encode()


async def rest_of(wire):
    """All that comes until the hub closes the connection."""
    heard = b""
    try:
        async for data in wire:
            heard += data
    except trio.BrokenResourceError:
        pass
    await wire.aclose()
    return heard


def peak_megabytes(hub):
    """Since the last time that this was asked."""
    process = Path(f"/proc/{hub.process.pid}")
    peak = int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) / 1024
    (process / "clear_refs").write_text("5")
    return peak
