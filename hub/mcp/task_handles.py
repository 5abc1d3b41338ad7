"""The Tasks extension. Its tasks are the hub's own, under the same ids."""

from hub.mcp import clients, elicitation, jsonrpc, results
from hub.mcp.exchange import Exchange
from hub.mcp.jsonrpc import RpcError
from hub.operations import calls, steering, tasks
from hub.operations.calls import Call
from hub.operations.context import ById
from store import jsontext
from store.errors import HubError
from store.ids import rfc3339
from store.jsontext import JsonObject
from store.tasks.records import ENDED, Phase, Task

_POLL_MS = 500


def created(task: Task) -> JsonObject:
    return {"resultType": "task"} | _summary(task, "working")


async def get(exchange: Exchange) -> None:
    context, call = exchange.context, _resume(exchange)
    task = await calls.wait(context, call.task_id, 0)
    if task.phase not in ENDED:
        # By id rather than by the upstream's key, which need not be unique over a task's life.
        questions = {
            each.id: jsontext.decode(each.request) for each in elicitation.open_questions(context, task.id)
        }
        asking = {"inputRequests": elicitation.as_requests(questions)} if questions else {}
        await exchange.reply(_summary(task, "input_required" if questions else "working") | asking)
        return
    async with calls.attending(context, call):
        result = await _result(exchange, call, task)
        # As in a plain call, a failure is a result with `isError`, which the extension counts as completed.
        cancelled = task.phase == Phase.CANCELLED
        await exchange.reply(
            _summary(task, "cancelled") if cancelled else _summary(task, "completed") | {"result": result}
        )


async def update(exchange: Exchange) -> None:
    task_id = _resume(exchange).task_id
    await elicitation.pass_on(exchange.context, task_id, exchange.request.members("inputResponses"))
    await exchange.reply({})


async def cancel(exchange: Exchange) -> None:
    task = await calls.wait(exchange.context, _resume(exchange).task_id, 0)
    if task.phase not in ENDED:
        await steering.cancel(exchange.context, ById(task.id))
    await exchange.reply({})


def _resume(exchange: Exchange) -> Call:
    if not exchange.client.tasks:
        needed: JsonObject = {"extensions": {clients.TASKS: {}}}
        message = f"Declare the extension {clients.TASKS} to use this method."
        raise RpcError(jsonrpc.MISSING_CAPABILITY, message, 400, requiredCapabilities=needed)
    return tasks.resume(exchange.context, exchange.request.text("taskId"))


async def _result(exchange: Exchange, call: Call, task: Task) -> JsonObject:
    try:
        result = results.of_tool(await calls.answer(exchange.context, call, task), call, exchange.client)
    except HubError as error:
        result = results.refusal(error, call)
    return {"resultType": "complete"} | result


def _summary(task: Task, status: str) -> JsonObject:
    return {
        "taskId": task.id,
        "status": status,
        "statusMessage": f"At the hub, this task is {task.phase}.",
        "createdAt": rfc3339(task.created_at),
        "lastUpdatedAt": rfc3339(task.updated_at),
        "ttlMs": None,
        "pollIntervalMs": _POLL_MS,
    }
