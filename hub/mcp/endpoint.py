"""From an HTTP request to the MCP method that answers it."""

from functools import partial

from actors.writer import Committed
from hub import web
from hub.mcp import batches, clients, headers, jsonrpc, methods, subscriptions
from hub.mcp.channel import CallerLeft, Channel, Outlet
from hub.mcp.clients import ClientKey
from hub.mcp.exchange import Door, Exchange
from hub.mcp.jsonrpc import RequestId, Response, RpcError
from hub.oauth import addresses
from hub.operations.context import Context
from hub.services import Hub
from hub.web import Receive, Scope, Send
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import Json


class Endpoint:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._origins = headers.own_origins(hub.url) | {""}
        self._door = Door()
        hub.writer.listen(Committed, partial(subscriptions.hear, self._door))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._serve(Channel(scope, receive, send))
        except* CallerLeft:
            pass

    async def _serve(self, channel: Channel) -> None:
        try:
            context, body = await self._accept(channel)
        except Exception as failure:
            await refuse(channel, web.as_refusal(failure), addresses.challenge(self._hub.url))
            return
        try:
            message = await self._decode(channel, body)
            if isinstance(message, list):
                share = self._hub.settings.max_bytes_in_flight // 2  # the most that one client gets
                await batches.answer(channel, message, partial(self._handle, context), share)
            else:
                await self._handle(context, channel, message)
        except RpcError as error:
            await channel.finish(jsonrpc.encode(id=None, error=error.to_json()), error.status)

    async def _accept(self, channel: Channel) -> tuple[Context, bytes]:
        hub = self._hub
        if channel.header(b"origin").lower() not in self._origins:
            raise HubError(Code.FORBIDDEN_ACTION, "Pages of other origins may not use this endpoint.")
        if channel.method != "POST":
            raise HubError(Code.METHOD_NOT_ALLOWED, "This endpoint keeps no sessions, and takes only POST.")
        caller = web.caller_of(hub, channel.header(b"authorization"))
        declared = int(channel.header(b"content-length") or 0)
        return Context(hub, caller), await web.read_body(hub, channel, declared, hub.settings.max_call_bytes)

    async def _decode(self, channel: Channel, body: bytes) -> Json:
        if not (channel.takes_json or channel.can_stream):
            raise RpcError(jsonrpc.INVALID_REQUEST, "Accept application/json or text/event-stream.", 406)
        try:
            return await web.parse_body(self._hub, body, ("params", "arguments"))
        except HubError as error:
            raise RpcError(jsonrpc.PARSE_ERROR, error.message, 400) from None

    async def _handle(self, context: Context, outlet: Outlet, raw: Json) -> None:
        """Finish the outlet, whatever the message is."""
        door, key = self._door, clients.key_of(context.caller.token_id, outlet)
        try:
            message = jsonrpc.parse(raw)
            if isinstance(message, Response):
                door.hear(context.caller.token_id, message)
            elif message.id is not None:
                client = door.clients.identify(key, outlet, message)
                await self._answer(Exchange(door, outlet, context, message, client), (key, message.id))
                return
            elif message.method == "notifications/cancelled":
                door.stop_waiting(key, message.params.get("requestId"))
            await outlet.finish(None)
        except Exception as failure:
            error = failure if isinstance(failure, RpcError) else RpcError.of(web.as_refusal(failure))
            await outlet.finish(jsonrpc.encode(id=jsonrpc.id_of(raw), error=error.to_json()), error.status)

    async def _answer(self, exchange: Exchange, name: tuple[ClientKey, RequestId]) -> None:
        namesakes = self._door.waiting.setdefault(name, [])
        namesakes.append(exchange)
        try:
            with exchange.waiting:
                await methods.answer(exchange)
                return
        finally:
            namesakes.remove(exchange)
            if not namesakes:
                del self._door.waiting[name]
        await methods.abandon(exchange)


async def refuse(channel: Channel, error: HubError, challenge: str = web.PLAIN_CHALLENGE) -> None:
    await web.discard(channel)
    allowed = {"allow": "POST"} if error.code is Code.METHOD_NOT_ALLOWED else {}
    envelope = jsontext.encode({"error": error.to_json()})
    await channel.reply(error.code.status, envelope, web.refusal_headers(error, challenge) | allowed)
