"""Everything that is printed. Text may come from anyone, so none of it can steer the terminal or hide in it."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import click

from store import jsontext
from store.jsontext import Json, JsonObject

Columns: TypeAlias = Mapping[
    str, str | Callable[[JsonObject], Json]
]  # a heading, and a row's key or a function

_BEYOND_ASCII = re.compile(r"[^\t\n -~]+")
# Printable as far as Python knows, but drawn as nothing: fillers, joiners and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_MIN_LAST_COLUMN = 30


def visible(text: str) -> str:
    """The text with every control, bidi and invisible character spelled out. Newlines and tabs stay."""
    return _spelled(text, lambda character: ascii(character)[1:-1])


def cell(value: Json) -> str:
    """Any value on one line."""
    match value:
        case None | "" | [] | {} if not value:
            return "-"
        case bool():
            return "yes" if value else "no"
        case str():
            return visible(value).replace("\n", r"\n").replace("\t", r"\t")
        case [*items] if all(isinstance(item, str) for item in items):
            return ", ".join(map(cell, items))
    return visible(jsontext.encode(value).decode())


def say(text: str = "", *, colour: str | None = None, err: bool = False) -> None:
    click.secho(visible(text), fg=colour, err=err)


def note(text: str) -> None:
    """A remark that is not the command's result, so it goes to stderr."""
    say(text, err=True)


def as_json(value: Json) -> None:
    click.echo(_spelled(jsontext.pretty(value), lambda character: json.dumps(character)[1:-1]))


def table(rows: Iterable[JsonObject], columns: Columns, *, err: bool = False) -> None:
    """One line a row. At a terminal the last column is cut to fit; ids never are, so put prose last."""
    from rich.cells import cell_len, set_cell_size

    lines = [[heading.upper() for heading in columns]]
    lines += [
        [cell(pick(row) if callable(pick) else row.get(pick)) for pick in columns.values()] for row in rows
    ]
    *widths, _ = (max(map(cell_len, column)) + 2 for column in zip(*lines, strict=True))
    fitted = (sys.stderr if err else sys.stdout).isatty()
    room = max(shutil.get_terminal_size().columns - sum(widths), _MIN_LAST_COLUMN)
    for number, (*first, last) in enumerate(lines):
        if fitted and cell_len(last) > room:
            last = set_cell_size(last, room - 1) + "…"
        click.secho("".join(map(set_cell_size, first, widths)) + last, bold=number == 0, err=err)


def details(record: JsonObject, *, err: bool = False) -> None:
    """One line for each field that has a value, and nothing cut."""
    stated = {cell(name): cell(value) for name, value in record.items() if value is not None}
    width = max(map(len, stated), default=0) + 2
    for name, value in stated.items():
        click.echo(click.style(name.ljust(width), bold=True) + value, err=err)


def _spelled(text: str, spell: Callable[[str], str]) -> str:
    def shown(run: re.Match[str]) -> str:
        if _is_drawn(run[0]):
            return run[0]
        return "".join(character if _is_drawn(character) else spell(character) for character in run[0])

    return _BEYOND_ASCII.sub(shown, text)


def _is_drawn(text: str) -> bool:
    return text.isprintable() and not _BLANK.search(text)
