"""Take injected secrets out of whatever an upstream says."""

import base64
import re
from collections.abc import Iterable
from typing import TypeVar
from urllib.parse import quote

from attrs import evolve

from store import jsontext
from store.errors import HubError
from store.jsontext import Json
from store.outcomes import Answered, Lost, Outcome, Question, Refused

MASK = "[redacted]"
SHORTEST_SECRET = 8  # a shorter one would match ordinary text
JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'

_SHORT_ESCAPES = dict(zip('"\\/\b\f\n\r\t', '"\\/bfnrt', strict=True))
_ASCII_ESCAPE = re.compile(r"\\u00([0-7][0-9a-fA-F])")
_STRING_OR_NUMBER = re.compile(rf"{JSON_STRING}|[-\d][-+.\deE]*+")
_BACKSLASHES = r"\\{1,7}"  # JSON inside a string of JSON escapes its escapes; this covers three levels

Said = TypeVar("Said", bound=Outcome | Question)


def mask(said: Said, secrets: Iterable[str | None]) -> Said:
    """The same outcome or question without the secrets. A result that holds none keeps its bytes."""
    wanted = _worth_masking(secrets)
    if not wanted:
        return said
    return evolve(said, **_masked_fields(said, wanted))


def mask_json(value: Json, secrets: Iterable[str | None]) -> Json:
    """A string, or any decoded JSON, without the secrets."""
    wanted = _worth_masking(secrets)
    return jsontext.decode(_mask_encoded(jsontext.encode(value), wanted)) if wanted else value


def _masked_fields(said: Outcome | Question, secrets: list[str]) -> dict[str, Json]:
    match said:
        case Answered(result):
            masked = _mask_encoded(result, secrets)
            return {} if masked == result else {"result": masked, "sanitized": True}
        case Refused(error) | Lost(error):
            message, details = mask_json([error.message, error.details], secrets)
            return {"error": HubError(error.code, message, **details)}
        case Question(requests):
            return {"requests": {key: mask_json(params, secrets) for key, params in requests.items()}}


def _worth_masking(secrets: Iterable[str | None]) -> list[str]:
    """Longest first, so that one secret inside another leaves no remainder."""
    forms = {
        form for secret in secrets if secret and len(secret) >= SHORTEST_SECRET for form in _forms(secret)
    }
    return sorted(sorted(forms), key=len, reverse=True)


def _forms(secret: str) -> list[str]:
    """The secret as it is, as part of a URL, and as part of Base64 in either alphabet."""
    in_url, data = quote(secret, safe=""), secret.encode()
    forms = [secret, in_url, in_url.replace("%2F", "/"), in_url.replace("%20", "+")]
    for offset in range(3):
        # Base64 takes three bytes at a time. The letters at both ends also depend on the secret's neighbours.
        letters = base64.b64encode(bytes(offset) + data).decode()
        own = letters[(0, 2, 3)[offset] : (offset + len(data)) * 4 // 3]
        forms += [own, own.replace("+", "-").replace("/", "_")]
    return forms


def _mask_encoded(encoded: bytes, secrets: list[str]) -> bytes:
    text = encoded.decode()
    if _mask_text(text, secrets) == text:
        return encoded

    def mask_token(token: re.Match[str]) -> str:
        value = jsontext.decode(token[0]) if token[0].startswith('"') else token[0]
        masked = _mask_text(value, secrets)
        return token[0] if masked == value else jsontext.encode(masked).decode()

    # Token by token, since a match in the raw text may begin inside an escape or a number.
    return _STRING_OR_NUMBER.sub(mask_token, text).encode()


def _mask_text(text: str, secrets: list[str]) -> str:
    escaped = _escaped_ascii(text, "".join(secrets)) if "\\" in text else None
    for secret in secrets:
        text = text.replace(secret, MASK)
        if escaped is not None and (not secret.isascii() or any(each in secret for each in escaped)):
            text = re.sub("".join(map(_spellings, secret)), MASK, text)
    return text


def _escaped_ascii(text: str, among: str) -> set[str]:
    """At least those of `among` that the text spells with an escape, which spares most results a pattern."""
    short = {plain for plain, letter in _SHORT_ESCAPES.items() if plain in among and f"\\{letter}" in text}
    return short | {chr(int(code, 16)) for code in set(_ASCII_ESCAPE.findall(text))}


def _spellings(character: str) -> str:
    choices = ["".join(f"{_BACKSLASHES}u(?i:{unit})" for unit in _code_units(character))]
    if character in _SHORT_ESCAPES:
        choices.append(_BACKSLASHES + re.escape(_SHORT_ESCAPES[character]))
    return f"(?:{'|'.join(choices)}|{re.escape(character)})"


def _code_units(text: str) -> list[str]:
    return text.encode("utf-16-be").hex(" ", 2).split()
