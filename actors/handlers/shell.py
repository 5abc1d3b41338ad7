"""A `shell` handler: one process for one event."""

import codecs

import trio
from attrs import evolve

from actors.handlers.contract import MAX_VERDICT_BYTES, Handler, oversized
from actors.handlers.process import Limits, Process, open_process
from store.errors import HubError


async def run_once(handler: Handler, event: bytes, limits: Limits) -> bytes:
    """What it prints."""
    outcome: bytes | HubError = limits.overrun()
    async with open_process(handler, limits) as process, trio.open_nursery() as nursery:
        nursery.cancel_scope.relative_deadline = limits.seconds
        nursery.start_soon(process.drain_stderr)
        nursery.start_soon(_feed, process, event)
        outcome = await _output(process)
        nursery.cancel_scope.cancel()
    if isinstance(outcome, HubError):
        raise outcome
    return outcome


def syntax_check(handler: Handler) -> Handler:
    """A script that `sh` reads to its end, and of which it runs nothing."""
    return evolve(handler, source=b"set -n; " + handler.source.removeprefix(codecs.BOM_UTF8))


async def _feed(process: Process, event: bytes) -> None:
    await process.send(event)
    process.child.stdin.close()


async def _output(process: Process) -> bytes | HubError:
    output = b""
    async for chunk in process.child.stdout:
        output += chunk
        if len(output) > MAX_VERDICT_BYTES:
            return oversized()
    return await process.cause_of_death() if await process.child.wait() else output
