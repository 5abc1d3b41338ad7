"""One request being answered, and what the endpoint holds between requests."""

import secrets
from base64 import b64decode, urlsafe_b64encode
from collections import Counter
from importlib.metadata import version

import trio
from attrs import Factory, define

from actors.waits import Waits
from hub.mcp import jsonrpc
from hub.mcp.channel import Outlet
from hub.mcp.clients import Client, ClientKey, Clients
from hub.mcp.jsonrpc import Request, RequestId, Response, RpcError
from hub.operations.calls import Call
from hub.operations.context import Context
from store.errors import HubError
from store.jsontext import Json, JsonObject

SERVER_INFO = {"name": "hub", "version": version("circle-hub")}

_SIGNATURE: JsonObject = {"io.modelcontextprotocol/serverInfo": SERVER_INFO}
# Whatever the hub answers depends on who asks, and a revocation holds from the next request.
_CACHE_HINTS: JsonObject = {"ttlMs": 0, "cacheScope": "private"}


@define
class Door:
    clients: Clients = Factory(Clients)
    # Two copies of one harness can share a token and a request id, hence the list.
    waiting: dict[tuple[ClientKey, RequestId], list["Exchange"]] = Factory(dict)
    questions: dict[tuple[str, RequestId | None], trio.MemorySendChannel[Response]] = Factory(dict)
    listeners: Counter[str] = Factory(Counter)  # by principal
    changes: Waits = Factory(Waits)

    def stop_waiting(self, key: ClientKey, request_id: Json) -> None:
        if jsonrpc.is_id(request_id):
            for exchange in self.waiting.get((key, request_id), ()):
                if not exchange.replying:
                    exchange.waiting.cancel()

    def hear(self, token_id: str, response: Response) -> None:
        if asker := self.questions.pop((token_id, response.id), None):
            asker.send_nowait(response)


@define(eq=False)
class Exchange:
    door: Door
    outlet: Outlet
    context: Context
    request: Request
    client: Client
    waiting: trio.CancelScope = Factory(trio.CancelScope)  # which the client's cancel notice ends
    replying: bool = False  # then that notice comes too late
    call: Call | None = None  # once one is admitted
    key_argument: Json = None  # a control tool's `idempotencyKey`, once its arguments are parsed

    async def reply(self, result: JsonObject, *, cacheable: bool = False) -> None:
        if self.client.modern:
            result = {"resultType": "complete", **result, **(_CACHE_HINTS if cacheable else {})}
            result["_meta"] = result["_meta"] | _SIGNATURE if "_meta" in result else _SIGNATURE
        if self.waiting.cancel_called:
            await trio.lowlevel.checkpoint_if_cancelled()
        self.replying = True
        await self.outlet.finish(jsonrpc.encode(id=self.request.id, result=result))

    async def notify(self, method: str, params: JsonObject) -> None:
        await self.outlet.emit(jsonrpc.encode(method=method, params=params))

    async def ask(self, method: str, params: JsonObject) -> JsonObject | None:
        """Send a request on this stream. Its result arrives in another POST; None is the client's error."""
        key = self.context.caller.token_id, f"hub-{secrets.token_hex(12)}"
        self.door.questions[key], responses = trio.open_memory_channel[Response](1)
        try:
            await self.outlet.emit(jsonrpc.encode(id=key[1], method=method, params=params))
            return (await self.outlet.while_connected(responses.receive)).result
        finally:
            self.door.questions.pop(key, None)

    def seal(self, text: str, purpose: str) -> str:
        """State for the client to hand back, which is good only from this person and for this purpose."""
        return urlsafe_b64encode(self.context.hub.vault.seal(text, self._label(purpose))).decode()

    def unseal(self, member: str, purpose: str) -> str | None:
        if self.request.params.get(member) is None:
            return None
        try:
            sealed = b64decode(self.request.text(member), b"-_", validate=True)
            return self.context.hub.vault.unseal(sealed, self._label(purpose))
        except (ValueError, HubError):
            message = f"This `{member}` was not given to you for this request. Start again without it."
            raise RpcError(jsonrpc.INVALID_PARAMS, message) from None

    def _label(self, purpose: str) -> str:
        return f"mcp {self.context.caller.id} {self.request.method} {purpose}"
