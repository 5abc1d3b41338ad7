"""Hypercorn's task for each request, without a turn of the loop for each message that is already there."""

from collections.abc import Awaitable, Callable
from typing import Any

import trio
from hypercorn.config import Config
from hypercorn.trio.task_group import TaskGroup, _handle

_open_channel = trio.open_memory_channel[Any]


class AppTasks(TaskGroup):
    """A small call has five such messages. Reading the socket still yields, so no connection keeps the loop."""

    async def spawn_app(
        self, app: Any, config: Config, scope: Any, send: Any
    ) -> Callable[[Any], Awaitable[None]]:
        outbound, inbound = _open_channel(config.max_app_queue_size)

        async def put(message: Any) -> None:
            try:
                outbound.send_nowait(message)
            except trio.WouldBlock:
                await outbound.send(message)

        async def receive() -> Any:
            await trio.lowlevel.checkpoint_if_cancelled()
            try:
                return inbound.receive_nowait()
            except trio.WouldBlock:
                return await inbound.receive()

        self.spawn(_handle, app, config, scope, receive, send, trio.to_thread.run_sync, trio.from_thread.run)
        return put
