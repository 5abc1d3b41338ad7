"""tools/list and tools/call. A refused or failed call is a result with `isError`, so that a model can act on it."""

from functools import partial

import msgspec
from attrs import frozen

from hub.mcp import jsonrpc
from hub.mcp.channel import Channel
from hub.mcp.jsonrpc import Request, RpcError
from hub.operations import calls, tasks
from hub.operations.calls import Call, Delivery, WaitMs
from hub.operations.context import Context
from store import jsontext, shapes
from store.database import Reader, cached
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.jsontext import JsonObject, Raw
from store.providers import catalog

_TASK_RESULT = {
    "name": "hub.task_result",
    "description": "Wait for the result of a call that timed out. Use this rather than calling the tool again.",
    "inputSchema": {"type": "object", "properties": {"taskId": {"type": "string"}}, "required": ["taskId"]},
    "annotations": {"readOnlyHint": True},
}
_JOINED = "This repeats an earlier call whose answer never arrived, so it was not sent again. Its outcome:"

_members = msgspec.json.Decoder(dict[str, Raw]).decode


@frozen
class _TaskResult:
    task_id: str
    wait_ms: WaitMs | None = None


@cached(*catalog.TABLES, keep=32)
def listed(db: Reader, caller: Caller) -> Raw:
    tools = [tool.definition | {"name": tool.name} for tool in catalog.visible(db, caller, None)]
    return Raw(jsontext.encode([*tools, _TASK_RESULT]))


async def call(channel: Channel, context: Context, request: Request) -> None:
    try:
        admitted, wait_ms = await _start(context, request.params)
    except HubError as error:
        await channel.reply(200, jsonrpc.result(request, _failure(error, None)))
        return
    async with calls.attending(context, admitted):
        wait = partial(calls.wait, context, admitted.task_id, wait_ms)
        try:
            task = await (channel.while_connected(wait) if admitted.writes else wait())
            result = _success(await calls.answer(context, admitted, task), admitted)
        except HubError as error:
            result = _failure(error, admitted)
        await channel.reply(200, jsonrpc.result(request, result))


async def _start(context: Context, params: JsonObject) -> tuple[Call, int | None]:
    name, arguments, meta = params.get("name"), params.get("arguments") or {}, params.get("_meta") or {}
    if not (isinstance(name, str) and isinstance(arguments, dict) and isinstance(meta, dict)):
        raise RpcError(jsonrpc.INVALID_PARAMS, "tools/call takes a name, and arguments that are an object.")
    if name == _TASK_RESULT["name"]:
        wanted = shapes.parse(_TaskResult, arguments)
        return tasks.resume(context, wanted.task_id), wanted.wait_ms
    key, confirmation = meta.get("hub/idempotencyKey"), meta.get("hub/confirmation")
    if (key is not None or context.hub.settings.require_idempotency_key) and not (
        isinstance(key, str) and 8 <= len(key) <= 200
    ):
        raise HubError(Code.INVALID_PAYLOAD, '_meta["hub/idempotencyKey"] must be 8 to 200 characters.')
    return await calls.start(context, name, arguments, key, confirmation), None


def _success(delivery: Delivery, admitted: Call) -> JsonObject:
    result: JsonObject = _members(delivery.result)
    theirs = result.get("_meta")
    kept = _members(theirs) if theirs and bytes(theirs).startswith(b"{") else {}
    result["_meta"] = kept | _meta(admitted) | {"hub/evidenceId": delivery.evidence_id}
    if admitted.joined:
        content = msgspec.json.decode(result.get("content", b"[]"), type=list[Raw])
        result["content"] = [{"type": "text", "text": _JOINED}, *content]
    return result


def _failure(error: HubError, admitted: Call | None) -> JsonObject:
    text = f"{error.shown_code}: {error.message}"
    if admitted and admitted.joined:
        text += " This repeated an earlier call, and was not sent again."
    if admitted and error.code is Code.UPSTREAM_TIMEOUT:
        text += f' Call hub.task_result with taskId "{admitted.task_id}".'
    meta = {"hub/error": error.to_json()} | (_meta(admitted) if admitted else {})
    return {"content": [{"type": "text", "text": text}], "isError": True, "_meta": meta}


def _meta(admitted: Call) -> JsonObject:
    return {"hub/taskId": admitted.task_id} | ({"hub/idempotencyKey": admitted.key} if admitted.key else {})
