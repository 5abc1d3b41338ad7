"""JSON without loss, and the canonical form that digests are taken over."""

import hashlib
import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any, TypeAlias

import msgspec

from store.errors import Code, HubError

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
Raw = msgspec.Raw  # text that is already JSON; `encode` copies it through untouched
Bulk: TypeAlias = JsonObject | Raw  # an object that stays text if it is over BULK_BYTES

BULK_BYTES = 64 * 1024
MAX_DEPTH = 128
KEPT_DEPTH = 2 * MAX_DEPTH  # for what was let in before: under a higher setting, or since wrapped in a record

# The canonical form writes out so many zeros. More get an exponent, or `1e400` would grow eightyfold.
_MOST_ZEROS = 30
_TOO_MANY_ZEROS = b"0" * (_MOST_ZEROS + 1)
_STRING_OR_ROUND_INTEGER = re.compile(
    rb'"(?:[^"\\]++|\\.)*+"|(?<![\d.eE+-])(-?\d++)(?<=%s)(?![.eE])' % _TOO_MANY_ZEROS
)


def _exact(literal: str) -> float | Decimal:
    """A float where that keeps the number's value, else a Decimal."""
    shortest = repr(near := float(literal))
    return near if shortest == literal or Decimal(shortest) == Decimal(literal) else Decimal(literal)


def _one_spelling(literal: str) -> Raw:
    """1, 1.0 and 10e-1 are one number, so they get one spelling."""
    mantissa, _, exponent = literal.lower().partition("e")
    whole, _, fraction = mantissa.partition(".")
    written = (whole + fraction).lstrip("-0")
    digits = written.rstrip("0")
    if not digits:
        return Raw(b"0")
    power = int(exponent or 0) - len(fraction) + len(written) - len(digits)
    tail = "0" * power if 0 <= power <= _MOST_ZEROS else f"e{power}"
    return Raw(f"{'-' * (literal[0] == '-')}{digits}{tail}".encode())


_decoder = msgspec.json.Decoder(float_hook=_exact)
_members_decoder = msgspec.json.Decoder(dict[str, Raw])
_canonical_decoder = msgspec.json.Decoder(float_hook=_one_spelling)
_canonical_encoder = msgspec.json.Encoder(order="sorted")

encode = msgspec.json.Encoder(decimal_format="number").encode


def decode(text: bytes | bytearray | str | Raw, max_depth: int = MAX_DEPTH) -> Json:
    """Parse JSON, keeping every digit. Malformed or too deeply nested text is INVALID_PAYLOAD."""
    value = _read(_decoder, text, max_depth)
    if len(text) > 2 * max_depth and nests_deeper(value, max_depth):
        raise _too_deep(max_depth)
    return value


def decode_around(text: bytes | Raw, path: Sequence[str], max_depth: int = MAX_DEPTH) -> Json:
    """As `decode`, but what lies at `path` is `Bulk`. Only its syntax is checked."""
    if len(text) <= BULK_BYTES or not opens_with(text, b"{"):
        return decode(text, max_depth)
    if not path:
        return text
    return {
        key: decode_around(value, path[1:], max_depth) if key == path[0] else decode(value, max_depth)
        for key, value in members(text).items()
    }


def members(text: bytes | Raw) -> dict[str, Raw]:
    """An object's members, each still text. This is quick, and copies nothing."""
    found: dict[str, Raw] = _read(_members_decoder, text, MAX_DEPTH)
    return found


def member(value: Json, *path: str) -> Json:
    """What lies at `path`, or None. Of text, only that part is parsed, unless it is a large list or object."""
    for key in path:
        if isinstance(value, Raw) and opens_with(value, b"{"):
            value = members(value)
        value = value.get(key) if isinstance(value, dict) else None
    if not isinstance(value, Raw):
        return value
    stays_text = len(value) > BULK_BYTES and (opens_with(value, b"{") or opens_with(value, b"["))
    return value if stays_text else decode(value)


def opens_with(text: bytes | Raw, opening: bytes) -> bool:
    return memoryview(text)[:1] == opening


def canonical(value: Json) -> bytes:
    """The same bytes for the same value, whatever its key order, spacing and number spelling."""
    text = encode(value)
    if _TOO_MANY_ZEROS in text:  # an integer reaches `_one_spelling` only if it has an exponent
        text = _STRING_OR_ROUND_INTEGER.sub(lambda found: found[0] + (b"e0" if found[1] else b""), text)
    return _canonical_encoder.encode(_read(_canonical_decoder, text, MAX_DEPTH))


def digest(value: Json) -> str:
    return sha256(canonical(value))


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def pretty(value: Json) -> str:
    return msgspec.json.format(encode(value), indent=2).decode()


def nests_deeper(value: Json, limit: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        if not level:
            break
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)


def _read(decoder: msgspec.json.Decoder[Any], text: bytes | bytearray | str | Raw, max_depth: int) -> Json:
    try:
        return decoder.decode(text)
    except RecursionError:
        raise _too_deep(max_depth) from None
    except InvalidOperation:
        raise HubError(
            Code.INVALID_PAYLOAD, "The JSON holds a number whose exponent is out of range."
        ) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise HubError(Code.INVALID_PAYLOAD, f"This is not valid JSON: {error}.") from None


def _too_deep(limit: int) -> HubError:
    return HubError(Code.INVALID_PAYLOAD, f"The JSON is nested deeper than {limit} levels. Flatten it.")
