"""A form's fields as the JSON request of an operation.

A field's name is its path in the request and, after a colon, its type: `policy.callsPerMinute:json`. Each part of the
path is percent-encoded, since a tool may name its arguments anything. `_fixed` holds what the page itself decided.
"""

from collections.abc import Callable, Mapping
from urllib.parse import parse_qsl, unquote

from hub.console import wording
from store import jsontext
from store.errors import Code, HubError
from store.ids import MINUTE
from store.jsontext import Json, JsonObject

_MAX_FIELDS = 1000
_MAX_PATH = 4


def of_body(body: bytes) -> dict[str, str]:
    """Of a repeated name the last counts, so a ticked box overrides the hidden "false" before it."""
    try:
        return dict(parse_qsl(body.decode(), True, errors="strict", max_num_fields=_MAX_FIELDS))
    except ValueError as error:
        raise HubError(Code.INVALID_PAYLOAD, f"The form cannot be read: {error}.") from None


def request_of(form: Mapping[str, str]) -> JsonObject:
    request = _json("the form", form.get("_fixed", "{}"))
    if not isinstance(request, dict):
        raise HubError(Code.INVALID_PAYLOAD, "The form's fixed fields must be a JSON object.")
    for name, sent in form.items():
        path, _, kind = name.partition(":")
        if name.startswith("_") or (sent == "" and kind not in _EMPTY_COUNTS):
            continue
        *parents, key = map(unquote, path.split(".", _MAX_PATH))
        if kind not in _TYPES:
            raise HubError(Code.INVALID_PAYLOAD, f"The field {key[:60]} has an unknown type.")
        _inside(request, parents)[key] = _TYPES[kind](key, sent.replace("\r\n", "\n"))
    return request


def _inside(request: JsonObject, path: list[str]) -> JsonObject:
    for key in path:
        request = request.setdefault(key, {})
        if not isinstance(request, dict):
            raise HubError(Code.INVALID_PAYLOAD, f"{key[:60]} must be a JSON object.")
    return request


def _json(name: str, text: str) -> Json:
    try:
        return jsontext.decode(text)
    except HubError as error:
        raise HubError(error.code, f"In {name[:60]}: {error.message}") from None


def _milliseconds(name: str, minutes: str) -> int:
    try:
        return round(float(minutes) * MINUTE)
    except (ValueError, OverflowError):
        raise HubError(Code.INVALID_PAYLOAD, f"{name[:60]} must be a number of minutes.") from None


_TYPES: Mapping[str, Callable[[str, str], Json]] = {
    "": lambda _, text: text,
    "json": _json,
    "nullable": lambda name, text: _json(name, text or "null"),
    "instant": lambda _, text: f"{text}:00Z",  # of a datetime-local field, which the page labels as UTC
    "minutes": _milliseconds,
    "lines": lambda _, text: [wording.restored(line) for line in text.split("\n") if line.strip()],
}
_EMPTY_COUNTS = ("nullable", "lines")  # any other field is left out while it is empty
