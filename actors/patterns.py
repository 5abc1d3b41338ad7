"""Masking whatever a scope's patterns match in a result. RE2 never backtracks, whatever the pattern."""

import time
from functools import lru_cache
from typing import Any

from actors.upstream.masking import MASK
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import Json
from store.outcomes import Answered

_BUDGET_SECONDS = 5  # each search is linear, but one text can need very many
_NOT_TEXT = ("type", "mimeType", "data", "blob")  # in a content block; masking these would only break it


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


def mask(answered: Answered, patterns: tuple[str, ...]) -> Answered:
    """Only strings change, so the result stays JSON. One with no match keeps its bytes. Run it in a thread."""
    deadline = time.thread_time() + _BUDGET_SECONDS
    expressions = [compiled(pattern) for pattern in patterns]

    def masked(value: Json, in_block: bool = False) -> Json:
        match value:
            case str():
                return _masked_text(value, expressions, deadline)
            case list():
                return [masked(item, in_block) for item in value]
            case dict():
                return {
                    key: item
                    if in_block and key in _NOT_TEXT and isinstance(item, str)
                    else masked(item, in_block)
                    for key, item in value.items()
                }
        return value

    result = jsontext.decode(answered.result, 2 * jsontext.MAX_DEPTH)
    clean = {key: masked(value, key in ("content", "contents")) for key, value in result.items()}
    return answered if clean == result else Answered(jsontext.encode(clean), sanitized=True)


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
