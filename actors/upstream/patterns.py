"""Masking whatever a scope's patterns match in an upstream's words. RE2 never backtracks, whatever the pattern."""

import re
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, TypeAlias

from attrs import evolve

from actors.upstream.masking import JSON_STRING, MASK, Said
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import JsonObject
from store.outcomes import Answered, Lost, Outcome, Question, Refused

_BUDGET_SECONDS = 5  # each search is linear, but one text can need very many
_LONGEST_PROGRESS = 1000
_BLOCK_LISTS = ("content", "contents")
_NOT_TEXT = ("type", "mimeType", "data", "blob")  # in a content block; masking these would only break it
_TOKEN = re.compile(
    rf'(?P<bracket>[][{{}}])|(?=")(?:(?P<key>{JSON_STRING})\s*:\s*)?(?P<value>{JSON_STRING})?'
)

_Masker: TypeAlias = Callable[[str], str]


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    import re2  # type: ignore[import-untyped]  # most hubs have no patterns, and need not load it

    options = re2.Options()
    options.log_errors = False
    try:
        expression = re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise HubError(Code.INVALID_PAYLOAD, f"The pattern {pattern!r} is not valid RE2: {cause}.") from None
    if expression.search(""):
        raise HubError(Code.INVALID_PAYLOAD, f"The pattern {pattern!r} matches the empty text.")
    return expression


def mask(said: Said, patterns: tuple[str, ...]) -> Said:
    """The same outcome or question without the matches. A result that has none keeps its bytes. Run it in a thread."""
    return evolve(said, **_masked_fields(said, _masker(patterns)))


def mask_progress(progress: JsonObject, patterns: tuple[str, ...]) -> JsonObject:
    """Quick enough for the event loop, since a long message is not searched."""
    masked = _masker(patterns)
    return _with_message(progress, lambda text: masked(text) if len(text) <= _LONGEST_PROGRESS else MASK)


def _masker(patterns: tuple[str, ...]) -> _Masker:
    expressions = [compiled(pattern) for pattern in patterns]
    return partial(_masked_text, expressions=expressions, deadline=time.thread_time() + _BUDGET_SECONDS)


def _masked_fields(said: Outcome | Question, masked: _Masker) -> JsonObject:
    match said:
        case Answered(result):
            clean = _masked_result(result.decode(), masked).encode()
            return {} if clean == result else {"result": clean, "sanitized": True}
        case Refused(error) | Lost(error):
            return {"error": HubError(error.code, masked(error.message), **error.details)}
        case Question(requests):
            return {"requests": {key: _with_message(params, masked) for key, params in requests.items()}}


def _with_message(params: JsonObject, masked: _Masker) -> JsonObject:
    message = params.get("message")
    return params | {"message": masked(message)} if isinstance(message, str) else params


def _masked_result(result: str, masked: _Masker) -> str:
    """Token by token, so that it may be nested to any depth, and a key that comes twice hides nothing."""
    depth, member = 0, ""

    def rewritten(token: re.Match[str]) -> str:
        nonlocal depth, member
        if token["bracket"]:
            depth += 1 if token["bracket"] in "[{" else -1
            return token[0]
        key = token["key"] and jsontext.decode(token["key"])
        if depth == 1:
            member = key
        if not token["value"] or (depth > 1 and member in _BLOCK_LISTS and key in _NOT_TEXT):
            return token[0]
        clean = masked(text := jsontext.decode(token["value"]))
        if clean == text:
            return token[0]
        return token[0].removesuffix(token["value"]) + jsontext.encode(clean).decode()

    return _TOKEN.sub(rewritten, result)


def _masked_text(text: str, expressions: list[Any], deadline: float) -> str:
    spans = []
    for expression in expressions:
        for found in expression.finditer(text):
            if time.thread_time() > deadline:
                return MASK  # what could not be searched to its end is not let through
            spans.append(found.span())
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > start >= done:
            parts += [text[done:start], MASK]
        if end > start:
            done = max(done, end)
    return "".join(parts) + text[done:]
