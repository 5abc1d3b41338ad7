"""Telling a hub's reply from that of a proxy, or of whatever else is at the address."""

from http import HTTPStatus

from store import jsontext
from store.errors import Code, HubError
from store.jsontext import JsonObject

_MAX_DEPTH = 512  # a reply wraps values that may themselves be at the hub's limit
_PROXY_CAUSES: dict[int, str] = {
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "A proxy refuses a body of this size: raise its limit.",
    HTTPStatus.BAD_GATEWAY: "A proxy cannot reach the hub.",
    HTTPStatus.SERVICE_UNAVAILABLE: "A proxy cannot reach the hub, or is turning requests away.",
    HTTPStatus.GATEWAY_TIMEOUT: "A proxy gave up waiting for the hub: raise its timeout.",
}


def opened(body: bytes) -> JsonObject:
    try:
        reply = jsontext.decode(body, _MAX_DEPTH)
    except HubError:
        return {}
    return reply if isinstance(reply, dict) else {}


def error_in(body: bytes) -> HubError | None:
    match opened(body):
        case {"error": {"code": str(), "message": str(), "details": dict()} as error}:
            return HubError.from_json(error)
    return None


def refusal(url: str, status: int, body: bytes) -> HubError:
    """What a reply without data means."""
    what = "a redirect, which is never followed" if 300 <= status < 400 else "no reply of a hub"
    cause = _PROXY_CAUSES.get(status, "Check the address and any proxy.")
    message = f"{url} answered with HTTP {status} and {what}. {cause}"
    return error_in(body) or HubError(Code.HUB_UNREACHABLE, message)
