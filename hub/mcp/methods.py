"""Which function answers which method, in each era."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TypeAlias

from hub.mcp import clients, jsonrpc, prompts, resources, subscriptions, task_handles, tools
from hub.mcp.elicitation import InputRequired
from hub.mcp.exchange import SERVER_INFO, Exchange
from hub.mcp.jsonrpc import RpcError
from store.errors import Code, HubError

Method: TypeAlias = Callable[[Exchange], Awaitable[None]]

INSTRUCTIONS = """\
This is your team's hub. It passes tool calls to approved servers, holds their credentials and records every call.
An error's text starts with a code:
- UPSTREAM_TIMEOUT: the task goes on. Call hub.task_result with its taskId; do not call the tool again.
- OUTCOME_UNKNOWN: a write may or may not have happened. Do not repeat it or work around it; tell your user.
- CONFIRMATION_REQUIRED: nothing was done. Ask your user to confirm it, then repeat the call unchanged.
- INPUT_REQUIRED: ask your user the question, then pass their answer with hub.respond.
hub.needs_me lists what waits for your user."""

_FEATURES = ("tools", "resources", "prompts")


async def answer(exchange: Exchange) -> None:
    name, modern = exchange.request.method, exchange.client.modern
    method = (_MODERN if modern else _WITH_HANDSHAKE).get(name)
    if method is None:
        message = f"In revision {exchange.client.revision}, the hub has no method {name[:100]!r}."
        raise RpcError(jsonrpc.METHOD_NOT_FOUND, message, 404 if modern else 200)
    try:
        await method(exchange)
    except InputRequired as interim:
        await exchange.reply(interim.result)


async def abandon(exchange: Exchange) -> None:
    """End the HTTP exchange of a request whose client has sent a cancel notice.

    That client ignores this. But the notice may have been for a namesake, whose model must learn how to go on.
    """
    error = HubError(Code.UPSTREAM_TIMEOUT, "The client stopped waiting. Nothing was cancelled.")
    if exchange.request.method != "tools/call":
        raise error
    await tools.refuse(exchange, error)


async def _initialize(exchange: Exchange) -> None:
    await exchange.reply(
        {
            "protocolVersion": exchange.client.revision,
            "capabilities": {feature: {} for feature in _FEATURES},
            "serverInfo": SERVER_INFO,
            "instructions": INSTRUCTIONS,
        }
    )


async def _discover(exchange: Exchange) -> None:
    features = {feature: {"listChanged": True} for feature in _FEATURES}
    await exchange.reply(
        {
            "supportedVersions": clients.REVISIONS,
            "capabilities": {**features, "extensions": {clients.TASKS: {}}},
            "instructions": INSTRUCTIONS,
        },
        cacheable=True,
    )


async def _ping(exchange: Exchange) -> None:
    await exchange.reply({})


_IN_BOTH: Mapping[str, Method] = {
    "tools/list": tools.list_tools,
    "tools/call": tools.call_tool,
    "resources/list": resources.list_resources,
    "resources/templates/list": resources.list_templates,
    "resources/read": resources.read_resource,
    "prompts/list": prompts.list_prompts,
    "prompts/get": prompts.get_prompt,
}
_WITH_HANDSHAKE: Mapping[str, Method] = {**_IN_BOTH, "initialize": _initialize, "ping": _ping}
_MODERN: Mapping[str, Method] = {
    **_IN_BOTH,
    "server/discover": _discover,
    "subscriptions/listen": subscriptions.listen,
    "tasks/get": task_handles.get,
    "tasks/update": task_handles.update,
    "tasks/cancel": task_handles.cancel,
}
