"""How values read on a page."""

import re
import shlex
from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Any

from store import hidden, jsontext
from store.errors import HubError
from store.ids import DAY, HOUR, MINUTE, SECOND
from store.jsontext import Json, JsonObject

_TIME_UNITS = ((DAY, "d"), (HOUR, "h"), (MINUTE, "min"), (SECOND, "s"), (1, "ms"))
_SIZE_UNITS = ((1024**2, "MiB"), (1024, "KiB"), (1, "B"))
_MAX_INDENTED = 1024**2  # indenting can make deeply nested JSON a hundred times as long


def visible(text: str) -> str:
    """Characters that hide or reorder text could make a reviewer misread it."""
    return hidden.spelled(text.replace("\r\n", "\n"), lambda character: f"⟦U+{ord(character):04X}⟧")


def restored(text: str) -> str:
    """Undoes `visible`, for text that a form sends back. Half a surrogate pair is no character, and stays."""
    return re.sub(
        r"⟦U\+(?!D[89A-F]..⟧)((?:10|[1-9A-F])?[0-9A-F]{4})⟧", lambda found: chr(int(found[1], 16)), text
    )


def pretty(value: Json) -> str:
    """Indented JSON that still means the same when it is sent back from a form."""
    text = jsontext.pretty(value)
    return hidden.in_json(text if len(text) <= _MAX_INDENTED else jsontext.encode(value).decode())


def parsed(text: str | None) -> Json:
    """The JSON in a text, or None."""
    try:
        return jsontext.decode(text or "")
    except HubError:
        return None


def words(name: str) -> str:
    """`task.waiting-review` and `awaitingMyApproval` as the words they are made of."""
    return re.sub(r"[._-]|(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()


def duration(milliseconds: float | None) -> str:
    return "" if milliseconds is None else _in_units(milliseconds, _TIME_UNITS)


def size(count: int) -> str:
    return _in_units(count, _SIZE_UNITS)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def stretches(diff: str) -> list[str]:
    """A diff's lines, with neighbours of one sort together, so that a long diff makes few elements."""
    lines = (line[0] for line in re.finditer(r".+\n?", diff))
    return ["".join(alike) for _, alike in groupby(lines, key=lambda line: line[0])]


def added(diff: str) -> str:
    """The text of a file, from its diff against nothing."""
    return "".join(re.findall(r"^\+(.*\n?)", diff, re.MULTILINE))


def shell_word(text: str) -> str:
    return shlex.quote(text)


def matching(entries: list[JsonObject], query: str) -> list[JsonObject]:
    """Those whose name or description holds every word."""
    wanted = query.casefold().split()
    texts = (f"{entry['name']} {entry.get('description') or ''}".casefold() for entry in entries)
    return [entry for entry, text in zip(entries, texts, strict=True) if all(word in text for word in wanted)]


def _in_units(amount: float, units: tuple[tuple[int, str], ...]) -> str:
    scale, unit = next((each for each in units if amount >= each[0]), units[-1])
    return f"{round(amount / scale, 1 if amount < 10 * scale else 0):g} {unit}"


_FILTERS = pretty, parsed, words, duration, size, counted, stretches, added, shell_word, matching
FILTERS: Mapping[str, Callable[..., Any]] = {each.__name__: each for each in _FILTERS}
