"""An MCP client that hides nothing, and checks each message from the hub against the official types."""

import json
from contextlib import aclosing, asynccontextmanager
from itertools import count

import pytest
from mcp_types import jsonrpc, methods

from store import jsontext

MODERN, HANDSHAKE, OLDEST = "2026-07-28", "2025-11-25", "2025-03-26"
TASKS = {"extensions": {"io.modelcontextprotocol/tasks": {}}}
ASKS = {"elicitation": {}}
# Off the specification's types in three ways that real servers are.
ODD_TOOL = {"name": "shaped", "title": None, "inputSchema": {"properties": {"any": True, "never": False}}}

both_eras = pytest.mark.parametrize("revision", [HANDSHAKE, MODERN])

_ids = count(1)


class RpcError(Exception):
    def __init__(self, status, error):
        super().__init__(error["message"])
        self.status, self.code, self.data = status, error["code"], error.get("data")


class Wire:
    """`answer` is the user: it takes an elicitation's params and gives the result."""

    def __init__(self, api, revision=HANDSHAKE, capabilities=None, answer=None):
        self.api, self.revision, self.answer = api, revision, answer
        self.capabilities = capabilities or (ASKS if answer else {})
        self.notifications, self.questions = [], []

    async def initialize(self):
        if self.revision != MODERN:
            about = {"name": "wire", "version": "1"}
            await self.rpc(
                "initialize", protocolVersion=self.revision, capabilities=self.capabilities, clientInfo=about
            )
        return self

    def request(self, method, /, **params):
        if self.revision == MODERN:
            params["_meta"] = params.get("_meta", {}) | {
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": self.capabilities,
            }
        return {"jsonrpc": "2.0", "id": next(_ids), "method": method, "params": params}

    def headers(self, message):
        headers = {
            "authorization": f"Bearer {self.api.token}",
            "accept": "application/json, text/event-stream",
            "mcp-protocol-version": self.revision,
        }
        if self.revision == MODERN:
            params = message["params"]
            subject = params.get("uri", params.get("taskId", params.get("name", "")))
            headers |= {"mcp-method": message["method"], "mcp-name": str(subject)}
        return headers

    async def post(self, message, **headers):
        """A header is named with underscores, and left out with None."""
        chosen = self.headers(message) | {name.replace("_", "-"): value for name, value in headers.items()}
        sent = {name: value for name, value in chosen.items() if value is not None}
        body = message if isinstance(message, bytes) else jsontext.encode(message)
        return await self.api.http.post("/mcp", content=body, headers=sent)

    @asynccontextmanager
    async def stream(self, request):
        """The messages that answer a request, as they arrive."""
        options = {"content": jsontext.encode(request), "headers": self.headers(request)}
        async with self.api.http.stream("POST", "/mcp", **options) as response:
            self.response = response
            async with aclosing(self._messages(request["method"], response)) as messages:
                yield messages

    async def send(self, request):
        async with self.stream(request) as messages:
            async for message in messages:
                if "method" not in message:
                    last = message
                elif "id" in message:
                    await self.post(
                        {"jsonrpc": "2.0", "id": message["id"], "result": await self._ask(message)}
                    )
                else:
                    self.notifications.append(message)
        assert last["id"] == request["id"]
        if "error" in last:
            raise RpcError(self.response.status_code, last["error"])
        return last["result"]

    async def rpc(self, method, /, **params):
        result = await self.send(self.request(method, **params))
        while self.answer and result.get("resultType") == "input_required":
            answers = {key: await self._ask(asked) for key, asked in result["inputRequests"].items()}
            again = params | {"inputResponses": answers, "requestState": result["requestState"]}
            result = await self.send(self.request(method, **again))
        return result

    async def call(self, tool, arguments=None, /, **meta):
        hub_meta = {f"hub/{key}": value for key, value in meta.items()}
        return await self.rpc("tools/call", name=tool, arguments=arguments or {}, _meta=hub_meta)

    async def control(self, tool, /, **arguments):
        result = await self.call(f"hub.{tool}", arguments)
        assert not result["isError"], text_of(result)
        assert jsontext.decode(text_of(result)) == result["structuredContent"]
        return result["structuredContent"]

    async def names(self, member):
        listed = (await self.rpc(f"{member}/list"))[member]
        return [entry.get("uri") or entry["name"] for entry in listed]

    async def _ask(self, request):
        self.questions.append(request["params"])
        return await self.answer(request["params"])

    async def _messages(self, method, response):
        if response.headers["content-type"] == "application/json":
            yield self._checked(method, await response.aread())
            return
        async with aclosing(response.aiter_lines()) as lines:
            async for line in lines:
                if line.startswith("data: "):
                    yield self._checked(method, line.removeprefix("data: "))

    def _checked(self, method, text):
        message = json.loads(text)
        jsonrpc.jsonrpc_message_adapter.validate_python(message)
        if "method" in message:
            parse = methods.parse_server_request if "id" in message else methods.parse_server_notification
            parse(message["method"], self.revision, message["params"])
        elif method == "tasks/get" and "result" in message.get("result", {}):
            # This SDK has no types for the handle itself, which the TypeScript one checks.
            methods.validate_server_result("tools/call", self.revision, message["result"]["result"])
        elif "result" in message and not (
            method.startswith("tasks/") or message["result"].get("resultType") == "task"
        ):
            methods.validate_server_result(method, self.revision, message["result"])
        return jsontext.decode(text)


def text_of(result):
    return "\n".join(block["text"] for block in result["content"])


def code_of(result):
    assert result["isError"], result
    code = result["_meta"]["hub/error"]["code"]
    assert text_of(result).startswith(f"{code}: ")
    return code


def says(action, **content):
    async def answer(question):
        return {"action": action} | ({"content": content} if content else {})

    return answer
