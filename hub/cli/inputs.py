"""What a person types or a script pipes in. Prompts go to stderr, so that stdout is only the result."""

import sys
from datetime import datetime
from pathlib import Path

import click

from hub.cli import output
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import JsonObject


def at_terminal() -> bool:
    return sys.stdin.isatty()


def secret(what: str, *, twice: bool = False) -> str:
    """From a hidden prompt, or else all of stdin. Never from an argument, which other users could read."""
    if at_terminal():
        return str(click.prompt(output.cell(what), hide_input=True, confirmation_prompt=twice, err=True))
    if given := sys.stdin.buffer.read().decode("utf-8-sig").rstrip("\r\n"):
        return given
    raise HubError(Code.INVALID_PAYLOAD, f"{what} is needed. Pipe it to stdin, or run this at a terminal.")


def secret_and_new_password(what: str) -> tuple[str, str]:
    """From hidden prompts, or else the two lines of stdin."""
    if at_terminal():
        return secret(what), secret("New password", twice=True)
    match secret(what).splitlines():
        case [first, second]:
            return first, second
    raise HubError(
        Code.INVALID_PAYLOAD, f"Pipe two lines to stdin: the {what.lower()}, then the new password."
    )


def agrees(question: str) -> bool:
    """Whether a person at a terminal says yes. Without a terminal, nobody does."""
    return at_terminal() and click.confirm(output.cell(question), err=True)


def require_agreement(question: str) -> None:
    """End the command unless they do."""
    if not agrees(question):
        output.note("Left as it is.")
        raise click.exceptions.Exit(1)


def json_object(source: str) -> JsonObject:
    """An object written inline, in the file `@PATH`, or on stdin for `-`."""
    if source == "-":
        return _object_in(sys.stdin.buffer.read().decode("utf-8-sig"))
    return json_file(Path(source[1:]).expanduser()) if source.startswith("@") else _object_in(source)


def json_file(path: Path) -> JsonObject:
    text = text_file(path)
    try:
        return _object_in(text)
    except HubError as error:
        raise HubError(error.code, f"{path}: {error.message}") from None


def text_file(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise HubError(Code.INVALID_PAYLOAD, f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def moment(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    """The callback of an option that takes a time. Without a zone, it is local."""
    try:
        return datetime.fromisoformat(text).astimezone().isoformat() if text else None
    except (ValueError, OverflowError):
        raise click.BadParameter(
            "expected a date or a time, such as 2030-01-31 or 2030-01-31T17:00Z."
        ) from None


def _object_in(text: str) -> JsonObject:
    value = jsontext.decode(text)
    if not isinstance(value, dict):
        raise HubError(Code.INVALID_PAYLOAD, 'The JSON must be an object, such as {"name": "value"}.')
    return value
