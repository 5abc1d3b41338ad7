"""From an HTTP request to the MCP method that answers it."""

from contextlib import suppress
from importlib.metadata import version

from hub import web
from hub.mcp import jsonrpc, tools
from hub.mcp.channel import CallerLeft, Channel
from hub.mcp.jsonrpc import Request, RpcError
from hub.operations.context import Context
from hub.services import Hub
from hub.web import Receive, Scope, Send
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import Json

REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26")


class Endpoint:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._server_info = {"name": "hub", "version": version("circle-hub")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        channel = Channel(scope, receive, send)
        with suppress(CallerLeft):
            try:
                context, body = await self._accept(channel)
                await self._answer(channel, context, body)
            except CallerLeft:
                raise
            except Exception as failure:
                error = web.as_refusal(failure)
                await web.discard(channel)
                envelope = jsontext.encode({"error": error.to_json()})
                await channel.reply(error.code.status, envelope, web.refusal_headers(error))

    async def _accept(self, channel: Channel) -> tuple[Context, bytes]:
        hub = self._hub
        if channel.header(b"origin") not in ("", hub.url):
            raise HubError(Code.FORBIDDEN_ACTION, "Pages of other origins may not use this endpoint.")
        if channel.method != "POST":
            raise HubError(Code.METHOD_NOT_ALLOWED, "This endpoint keeps no sessions, and takes only POST.")
        caller = web.caller_of(hub, channel.header(b"authorization"))
        declared = int(channel.header(b"content-length") or 0)
        return Context(hub, caller), await web.read_body(hub, channel, declared, hub.settings.max_call_bytes)

    async def _answer(self, channel: Channel, context: Context, body: bytes) -> None:
        request = None
        try:
            request = jsonrpc.parse(await self._decode(body))
            if request.id is None:
                await channel.reply(202)
            elif request.method == "tools/call":
                await tools.call(channel, context, request)
            else:
                await channel.reply(200, jsonrpc.result(request, self._result(context, request)))
        except RpcError as error:
            await channel.reply(error.status, jsonrpc.error(request, error))

    async def _decode(self, body: bytes) -> Json:
        try:
            return await web.parse_body(self._hub, body)
        except HubError as error:
            raise RpcError(jsonrpc.PARSE_ERROR, error.message, 400) from None

    def _result(self, context: Context, request: Request) -> Json:
        match request.method:
            case "initialize":
                wanted = request.params.get("protocolVersion")
                return {
                    "protocolVersion": wanted if wanted in REVISIONS else REVISIONS[0],
                    "capabilities": {"tools": {}},
                    "serverInfo": self._server_info,
                }
            case "ping":
                return {}
            case "tools/list":
                return {"tools": tools.listed(context.db, context.caller)}
        raise RpcError(jsonrpc.METHOD_NOT_FOUND, f"The hub has no method {request.method[:100]!r}.")
