"""Everything that is printed. Text may come from anyone, so none of it can steer the terminal or hide in it."""

import json
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import click

from store import hidden, jsontext
from store.jsontext import Json, JsonObject

# A heading, and a row's key or a function.
Columns: TypeAlias = Mapping[str, str | Callable[[JsonObject], Json]]

_MIN_LAST_COLUMN = 30
_SCREENFUL_LINES, _SCREENFUL_CHARACTERS = 40, 3000
_OUTLINE_CHARACTERS = 200


def visible(text: str) -> str:
    """The text with every control, bidi and invisible character spelled out. Newlines and tabs stay."""
    return hidden.spelled(text, lambda character: ascii(character)[1:-1])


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
    # Named outright, or click would write past the stand-in that keeps remarks clear of a progress bar.
    click.secho(visible(text), fg=colour, file=sys.stderr if err else None)


def note(text: str) -> None:
    """A remark that is not the command's result, so it goes to stderr."""
    say(text, err=True)


def as_json(value: Json) -> None:
    _echo_json(jsontext.pretty(value))


def as_json_line(value: Json) -> None:
    _echo_json(jsontext.encode(value).decode())


def as_bytes(content: bytes) -> None:
    """Exactly, unless a terminal would show them."""
    if sys.stdout.isatty():
        say(content.decode(errors="backslashreplace"))
    else:
        click.echo(content, nl=False)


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


def arguments(given: JsonObject, *, err: bool) -> None:
    """What someone is about to agree to, whole. A long value would scroll the rest away, so an outline follows."""
    text = jsontext.pretty(given)
    say(text, err=err)
    if len(text) > _SCREENFUL_CHARACTERS or text.count("\n") > _SCREENFUL_LINES:
        say("\nIn outline:", err=err)
        details({name: _beginning(jsontext.encode(value).decode()) for name, value in given.items()}, err=err)


def _beginning(text: str) -> str:
    more = len(text) - _OUTLINE_CHARACTERS
    return f"{text[:_OUTLINE_CHARACTERS]}… and {more:,} more characters" if more > 0 else text


def _echo_json(text: str) -> None:
    click.echo(hidden.spelled(text, lambda character: json.dumps(character)[1:-1]))
