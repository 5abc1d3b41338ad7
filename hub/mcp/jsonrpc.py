"""JSON-RPC messages."""

from typing import TypeAlias

from attrs import frozen

from store import jsontext
from store.jsontext import Json, JsonObject

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602

RequestId: TypeAlias = str | int


class RpcError(Exception):
    def __init__(self, code: int, message: str, status: int = 200) -> None:
        super().__init__(message)
        self.code = code
        self.status = status


@frozen
class Request:
    id: RequestId | None  # None: a notification
    method: str
    params: JsonObject


def parse(message: Json) -> Request:
    match message:
        case {"jsonrpc": "2.0", "method": str(method)} if type(message.get("id", 0)) in (int, str):
            params = message.get("params", {})
            if isinstance(params, dict):
                return Request(message.get("id"), method, params)
    raise RpcError(INVALID_REQUEST, "This is not a JSON-RPC 2.0 request or notification.", 400)


def result(request: Request, value: Json) -> bytes:
    return jsontext.encode({"jsonrpc": "2.0", "id": request.id, "result": value})


def error(request: Request | None, failure: RpcError) -> bytes:
    body = {"code": failure.code, "message": str(failure)}
    return jsontext.encode({"jsonrpc": "2.0", "id": request and request.id, "error": body})
