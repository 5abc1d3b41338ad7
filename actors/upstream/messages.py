"""JSON-RPC messages, and what an upstream's error proves about a request."""

import re
from contextlib import suppress
from typing import Literal

import msgspec
from attrs import frozen

from actors.executor import Target
from actors.upstream.masking import mask_json
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import Json, JsonObject, Raw
from store.outcomes import Lost, Refused

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

ENVELOPE_BYTES = 4096  # room around a result of the largest allowed size
_QUOTED_CHARACTERS = 1000
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(?P<half>ud[89a-f]\w\w))", re.IGNORECASE)

# The errors that prove that a request did not run.
_REFUSING_CODES = {
    -32700: Code.RUNTIME_FAILED,
    -32600: Code.RUNTIME_FAILED,
    METHOD_NOT_FOUND: Code.RUNTIME_FAILED,
    INVALID_PARAMS: Code.INVALID_PAYLOAD,
}
_REFUSING_STATUSES = {
    400: Code.RUNTIME_FAILED,
    401: Code.SOURCE_LOGIN_EXPIRED,
    403: Code.SOURCE_LOGIN_EXPIRED,
    404: Code.RUNTIME_FAILED,
    429: Code.RATE_LIMITED,
}


class Fault(msgspec.Struct):
    code: int
    message: str = ""


class Message(msgspec.Struct, gc=False):
    """A request, notification or response, with its payload left as the upstream wrote it."""

    jsonrpc: Literal["2.0"]
    id: int | str | None = None
    method: str | None = None
    params: Raw = Raw(b"{}")
    result: Raw = Raw(b"null")
    error: Fault | None = None


@frozen
class Stale:
    """The request did not run because its session is gone. A new session may take it."""

    error: HubError


_decode = msgspec.json.Decoder(Message).decode


def parse(text: bytes | bytearray) -> Message | None:
    """None for anything that is not a JSON-RPC message in UTF-8."""
    try:
        if not text.isascii():
            text.decode()  # msgspec does not look inside the strings of a Raw
        with suppress(msgspec.DecodeError):
            return _decode(text)
        return _decode(_without_half_characters(text))
    except (ValueError, RecursionError):
        return None


def _without_half_characters(text: bytes | bytearray) -> bytes | bytearray:
    """JavaScript that cuts a string inside an emoji leaves half a surrogate pair, which strict readers refuse."""
    if _SURROGATE.search(text) is None:
        return text
    return _ESCAPE.sub(lambda escape: rb"\ufffd" if escape["half"] else escape[0], text)


def as_object(text: Raw | bytes) -> JsonObject | None:
    try:
        value = jsontext.decode(bytes(text))
    except HubError:
        return None
    return value if isinstance(value, dict) else None


def encode(**members: Json) -> bytes:
    return jsontext.encode({"jsonrpc": "2.0", **members})


INITIALIZED = encode(method="notifications/initialized")


def cancelled() -> HubError:
    return HubError(Code.TASK_CANCELLED, "The request was cancelled before the server answered.")


def failure(target: Target, code: Code, what: str, quote: str = "", /, **details: Json) -> HubError:
    """An error about a provider. Its words are masked before they are cut, so no part of a secret stays."""
    if quote := " ".join(mask_json(quote, [target.secret])[:_QUOTED_CHARACTERS].split()):
        what = f"{what}: {quote.removesuffix('.')}"
    return HubError(code, f"The server of profile {target.profile.name!r} {what}.", **details)


def garbled(target: Target, what: str = "answered with something that is not an MCP result") -> Lost:
    return Lost(failure(target, Code.RUNTIME_FAILED, what))


def too_large(target: Target, limit: int) -> Lost:
    what = f"sent a result of more than {limit} bytes; ask it for less"
    return Lost(failure(target, Code.RESULT_TOO_LARGE, what, limitBytes=limit))


def judge_fault(target: Target, fault: Fault) -> Refused | Lost:
    code = _REFUSING_CODES.get(fault.code, Code.RUNTIME_FAILED)
    error = failure(target, code, f"answered with error {fault.code}", fault.message, rpcCode=fault.code)
    return Refused(error) if fault.code in _REFUSING_CODES else Lost(error)


def judge_status(target: Target, status: int, body: bytes) -> Refused | Lost:
    code = _REFUSING_STATUSES.get(status, Code.RUNTIME_FAILED)
    what, details = f"answered HTTP {status}", {"httpStatus": status}
    if code is Code.SOURCE_LOGIN_EXPIRED:
        what += " and needs a valid credential (see `hub credential set`)"
    elif 300 <= status < 400:
        what += ", a redirect, which the hub never follows; put the final address in the profile"
    if (message := parse(body)) and message.error:
        quote, details["rpcCode"] = message.error.message, message.error.code
        if (status, message.error.code) == (400, INVALID_PARAMS):
            code = Code.INVALID_PAYLOAD
    else:
        quote = body.decode(errors="replace")
    error = failure(target, code, what, quote, **details)
    return Refused(error) if status in _REFUSING_STATUSES else Lost(error)
