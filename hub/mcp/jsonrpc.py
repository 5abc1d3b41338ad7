"""JSON-RPC messages."""

from typing import TypeAlias

from attrs import frozen

from store import jsontext
from store.errors import Code, HubError
from store.jsontext import Bulk, Json, JsonObject, Raw

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
RESOURCE_NOT_FOUND = -32002  # before 2026-07-28
HEADER_MISMATCH = -32020
MISSING_CAPABILITY = -32021
UNSUPPORTED_VERSION = -32022

RequestId: TypeAlias = str | int

_OBJECT_OR_NULL = (dict, type(None))


class RpcError(Exception):
    def __init__(self, code: int, message: str, status: int = 200, **data: Json) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
        self.data = data

    @classmethod
    def of(cls, error: HubError) -> "RpcError":
        ours = error.code.status >= 500 or error.code is Code.SOURCE_HASH_MISMATCH
        text = f"{error.shown_code}: {error.message}"
        return cls(INTERNAL_ERROR if ours else INVALID_PARAMS, text, error=error.to_json())

    def to_json(self) -> JsonObject:
        return {"code": self.code, "message": str(self)} | ({"data": self.data} if self.data else {})


@frozen
class Request:
    id: RequestId | None  # None: a notification
    method: str
    params: JsonObject
    meta: JsonObject

    def text(self, name: str) -> str:
        value = self.params.get(name)
        if not isinstance(value, str):
            raise RpcError(INVALID_PARAMS, f"{self.method} takes `{name}` as a string.")
        return value

    def members(self, name: str) -> JsonObject:
        """An object that may be left out."""
        value = self.params.get(name)
        if not isinstance(value, _OBJECT_OR_NULL):
            raise RpcError(INVALID_PARAMS, f"{self.method} takes `{name}` as an object.")
        return value or {}

    @property
    def arguments(self) -> Bulk:
        given = self.params.get("arguments")
        return given if isinstance(given, Raw) else self.members("arguments")


@frozen
class Response:
    """A client's answer to a request of the hub's."""

    id: RequestId | None
    result: JsonObject | None  # None: an error


def parse(message: Json) -> Request | Response:
    if isinstance(message, dict) and message.get("jsonrpc") == "2.0":
        method, params = message.get("method"), message.get("params")
        if isinstance(method, str) and is_id(message.get("id", 0)) and isinstance(params, _OBJECT_OR_NULL):
            meta = params.get("_meta") if params else None
            if isinstance(meta, _OBJECT_OR_NULL):
                return Request(message.get("id"), method, params or {}, meta or {})
        elif "method" not in message and isinstance(message.get("error"), dict):
            return Response(id_of(message), None)
        elif "method" not in message and is_id(message.get("id")) and isinstance(message.get("result"), dict):
            return Response(message["id"], message["result"])
    raise RpcError(INVALID_REQUEST, "This is not a JSON-RPC 2.0 request, notification or response.", 400)


def is_id(value: Json) -> bool:
    return type(value) is int or type(value) is str


def id_of(message: Json) -> RequestId | None:
    """Whatever id can be read from a message, however malformed."""
    found = message.get("id") if isinstance(message, dict) else None
    return found if is_id(found) else None


def encode(**members: Json) -> bytes:
    return jsontext.encode({"jsonrpc": "2.0", **members})
