"""Placeholders and shell text in a prompt, and what becomes of them in another harness."""

import re

from hub.harness.adapter import Syntax
from store.jsontext import JsonObject

_PLACEHOLDER = re.compile(r"\$ARGUMENTS\[(\d{1,9})\]|\$(\d{1,9})(?!\w)|\$ARGUMENTS|\{\{args\}\}")


def declared_arguments(body: str, syntax: Syntax, names: list[str]) -> list[JsonObject]:
    """Each argument with the text that stands for it. `position` counts from one; None is all of them."""
    arguments = {f"${name}": (name, index) for index, name in enumerate(names, 1)}
    found: dict[str, tuple[str, int | None]] = dict(arguments)
    for match in _PLACEHOLDER.finditer(body):
        position = _position(match, syntax)
        if position is not None:
            name = names[position - 1] if 0 < position <= len(names) else f"arg{position}"
            found.setdefault(match[0], (name, position) if position else ("arguments", None))
    return [{"name": name, "placeholder": text, "position": at} for text, (name, at) in found.items()]


def runs_shell(body: str, syntax: Syntax) -> bool:
    return bool(syntax.shell and re.search(syntax.shell, body))


def translate(body: str, source: Syntax, target: Syntax, title: str) -> tuple[str, list[str]]:
    """Respell each placeholder that has an equivalent in the target, and report every other difference."""
    notes: dict[str, None] = {}
    positional = False

    def respell(match: re.Match[str]) -> str:
        nonlocal positional
        written, position = match[0], _position(match, source)
        if position is None:
            if _position(match, target) is not None:
                notes[f"{written} was plain text, but {title} replaces it with an argument."] = None
            return written
        spelling = _spelling(position, target)
        if not spelling:
            notes[f"{title} has no equivalent of {written}, which stays as it is written."] = None
            return written
        if position and spelling != written:
            notes[f"{written} became {spelling}, which is argument {position} in {title}."] = None
        positional |= position > 0
        return spelling

    translated = _PLACEHOLDER.sub(respell, body)
    if positional and source.last_position_takes_rest != target.last_position_takes_rest:
        takes = "also takes" if target.last_position_takes_rest else "does not take"
        notes[f"In {title} the highest numbered placeholder {takes} the arguments after it."] = None
    return translated, [*notes, *differences(body, source, target, title)]


def differences(body: str, source: Syntax, target: Syntax, title: str) -> list[str]:
    """What the two expand differently, arguments aside."""
    notes = []
    if runs_shell(body, source) and not runs_shell(body, target):
        notes.append(f"{title} does not run the shell text in it; the model sees the command itself.")
    if source.other != target.other:
        if source.other and (found := re.search(source.other, body)):
            notes.append(f"{title} does not expand {found[0]!r}.")
        if target.other and (found := re.search(target.other, body)):
            notes.append(f"{found[0]!r} was plain text, but {title} expands it.")
    return notes


def _position(match: re.Match[str], syntax: Syntax) -> int | None:
    """Which argument a harness puts here: 0 for all of them, None if it leaves the text alone."""
    if match[0] == syntax.all_arguments:
        return 0
    if syntax.first_position is None or not match.lastindex or (match[1] and syntax.first_position):
        return None
    position = int(match[match.lastindex]) - syntax.first_position + 1
    return position if 0 < position < 10 else None  # `$100` is a price


def _spelling(position: int, syntax: Syntax) -> str:
    if position == 0:
        return syntax.all_arguments
    return "" if syntax.first_position is None else f"${position - 1 + syntax.first_position}"
