"""Staying with a call to a provider, from its admission through progress and questions to the reply."""

from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

import trio

from hub.mcp import elicitation, jsonrpc, keys, results, task_handles
from hub.mcp.control import STOPS
from hub.mcp.exchange import Exchange
from hub.operations import calls, tasks
from hub.operations.calls import Call, Delivery
from store.jsontext import Bulk, Json, JsonObject
from store.tasks.records import ENDED, Phase, Task

_HANDLE_AFTER_MS = 1000  # a client that takes task handles gets one for whatever is not quick
_NOTHING_TO_RECORD = nullcontext()
_PROGRESS_BACKLOG = 64
_PROGRESS_MEMBERS = {"progress": int | float, "total": int | float, "message": str}


async def follow(
    exchange: Exchange, name: str, arguments: Bulk, present: Callable[[Delivery, Call], JsonObject]
) -> None:
    """Call a catalog entry and reply. A HubError is the caller's to word; `exchange.call` says how far it got."""
    context, state = exchange.context, await elicitation.state_of(exchange)
    if state.task_id:
        call = exchange.call = tasks.resume(context, state.task_id)
        call.key = state.key
        await elicitation.resume(exchange, call.task_id, state)
    else:
        start = partial(calls.start, context, name, arguments, keys.checked(exchange))
        call = exchange.call = await elicitation.confirming(exchange, state, start)
    takes_handle = exchange.client.tasks and exchange.request.method == "tools/call"
    async with calls.attending(context, call) if call.writes else _NOTHING_TO_RECORD:
        task = await _wait(exchange, call, _HANDLE_AFTER_MS if takes_handle else None)
        if task.phase in ENDED or not takes_handle:
            while task.phase == Phase.WAITING_INPUT:
                await elicitation.relay(exchange, call)
                task = await _wait(exchange, call, None)
            result = present(await calls.answer(context, call, task), call)
            await exchange.reply(result, cacheable=exchange.request.method == "resources/read")
            return
    # Only now is it on record that the answer is still owed, which `tasks/get` looks for.
    await exchange.reply(task_handles.created(task) | {"_meta": results.meta_of(call)})


async def _wait(exchange: Exchange, call: Call, wait_ms: int | None) -> Task:
    token = exchange.request.meta.get("progressToken")
    if jsonrpc.is_id(token) and exchange.outlet.can_stream:
        wait = partial(_wait_with_progress, exchange, call.task_id, wait_ms, token)
    else:
        wait = partial(calls.wait, exchange.context, call.task_id, wait_ms, STOPS)
    # Watching the connection costs a task, and only a write has anything to record when its caller leaves.
    return await (exchange.outlet.while_connected(wait) if call.writes else wait())


async def _wait_with_progress(exchange: Exchange, task_id: str, wait_ms: int | None, token: Json) -> Task:
    context, unsent = exchange.context, deque[JsonObject](maxlen=_PROGRESS_BACKLOG)
    seconds = context.hub.settings.call_wait_seconds if wait_ms is None else wait_ms / 1000

    def hear(progress: JsonObject) -> None:
        sound = {
            key: progress[key]
            for key, kind in _PROGRESS_MEMBERS.items()
            if isinstance(progress.get(key), kind)
        }
        if "progress" in sound:
            unsent.append(sound | {"progressToken": token})
            quiet.cancel()

    task = None
    with trio.move_on_after(seconds), context.hub.progress.listening(task_id, hear):
        while task is None:
            with trio.CancelScope() as quiet:
                task = await calls.wait(context, task_id, wait_ms, STOPS)
            while unsent:
                context.current_caller()  # a revoked token hears no more
                await exchange.notify("notifications/progress", unsent.popleft())
    return task or await calls.wait(context, task_id, 0, STOPS)
