"""The JSON-RPC batches of revision 2025-03-26: the messages run side by side and are answered as one."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import trio

from hub.mcp import jsonrpc
from hub.mcp.channel import Channel, Outlet
from hub.mcp.clients import OLDEST
from hub.mcp.jsonrpc import RpcError
from hub.operations.context import room_for_reply
from store.errors import Code, HubError
from store.jsontext import Json

T = TypeVar("T")

MAX_MESSAGES = 32


class _Member:
    """The outlet of one message."""

    can_stream = False

    def __init__(self, channel: Channel, sent: trio.Event) -> None:
        self.header = channel.header
        self.response: bytes | None = None
        self.finished = trio.Event()
        self._sent = sent

    async def while_connected(self, wait: Callable[[], Awaitable[T]]) -> T:
        return await wait()  # the batch as a whole is watched

    async def emit(self, message: bytes) -> None:
        raise RpcError(jsonrpc.INVALID_REQUEST, "This request needs a stream. Send it on its own.")

    async def finish(self, response: bytes | None, status: int = 200) -> None:
        """Returns once the whole batch has gone out: until then, a write's caller has not had its answer."""
        self.response = response
        self.finished.set()
        await self._sent.wait()


async def answer(
    channel: Channel, messages: list[Json], handle: Callable[[Outlet, Json], Awaitable[None]], max_bytes: int
) -> None:
    if channel.header(b"mcp-protocol-version") not in ("", OLDEST):
        raise RpcError(jsonrpc.INVALID_REQUEST, f"Only revision {OLDEST} has batches.", 400)
    if not 1 <= len(messages) <= MAX_MESSAGES:
        raise RpcError(jsonrpc.INVALID_REQUEST, f"A batch holds 1 to {MAX_MESSAGES} messages.", 400)
    _limit_replies(max_bytes)
    sent = trio.Event()
    members = [_Member(channel, sent) for _ in messages]

    async def all_finished() -> None:
        for member in members:
            await member.finished.wait()

    async with trio.open_nursery() as nursery:
        for member, message in zip(members, messages, strict=True):
            nursery.start_soon(handle, member, message)
        await channel.while_connected(all_finished)
        responses = b",".join(member.response for member in members if member.response)
        await channel.finish(b"[%b]" % responses if responses else None)
        sent.set()


def _limit_replies(max_bytes: int) -> None:
    """All the answers are held at once, and only a request's first large one waits for room."""
    make_room, held = room_for_reply.get(), 0

    async def make_limited_room(size: int) -> None:
        nonlocal held
        if held and held + size > max_bytes:
            message = (
                f"This batch's answers are larger than {max_bytes:,} bytes. Send this request on its own."
            )
            raise HubError(Code.RESULT_TOO_LARGE, message)
        held += size
        await make_room(size)

    room_for_reply.set(make_limited_room)
