"""A `shell` handler: one process for one event."""

import trio

from actors.handlers.contract import MAX_VERDICT_BYTES, Handler, Verdict, oversized, read_verdict
from actors.handlers.process import Limits, Process, open_process
from store.errors import HubError


async def judge_once(handler: Handler, event: bytes, limits: Limits) -> Verdict:
    outcome: bytes | HubError = limits.overrun()
    async with open_process(handler, limits) as process, trio.open_nursery() as nursery:
        nursery.cancel_scope.relative_deadline = limits.seconds
        nursery.start_soon(process.drain_stderr)
        nursery.start_soon(_feed, process, event)
        outcome = await _output(process)
        nursery.cancel_scope.cancel()
    if isinstance(outcome, HubError):
        raise outcome
    return read_verdict(outcome)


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
