"""Trying, proposing and switching the scripts that guard tool calls."""

from pathlib import Path

import click

from hub.cli import inputs, output
from hub.cli.session import Session, with_session
from hub.client.hooks import Hooks
from store.jsontext import JsonObject

_LANGUAGES = {".py": "python", ".ts": "ts", ".sh": "shell"}
_EVENTS = "beforeDispatch, afterResult, verify.deviceCommand, verify.hostCommand or verify.workbook"

_file_argument = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
_event_option = click.option("--event", required=True, metavar="POINT", help=f"{_EVENTS}.")
_language_option = click.option(
    "--language", type=click.Choice(list(_LANGUAGES.values())), help="[default: by the file's suffix]"
)

hook = click.Group("hook", help="Guard tool calls with scripts.")


@click.command("hook test")
@_file_argument
@click.argument("subject")
@_event_option
@_language_option
@click.option("--binding", metavar="JSON", help='Fields of the binding, such as {"method": "git.push"}.')
@with_session
def test(
    session: Session, file: Path, subject: str, event: str, language: str | None, binding: str | None
) -> None:
    """Try a handler on a sample, in the hub's sandbox.

    SUBJECT is JSON, @FILE or - for stdin, such as {"input": {"branch": "main"}}. Either verdict exits with 0.
    """
    sample, bound = inputs.json_object(subject), inputs.json_object(binding) if binding else None
    verdict = Hooks(session.client).test(event, *_handler(file, language), sample, bound)
    blocked = verdict["decision"] == "block"
    session.report(verdict, f"block {verdict['code']} {output.cell(verdict['facts'])}" if blocked else "pass")


@click.command("hook add")
@click.argument("name")
@_file_argument
@_event_option
@click.option("--tool", "tools", metavar="NAME", multiple=True, help="A tool to guard; * matches anything.")
@click.option("--order", type=int, help="Lower runs first. [default: 100]")
@_language_option
@with_session
def add(
    session: Session,
    name: str,
    file: Path,
    event: str,
    tools: tuple[str, ...],
    order: int | None,
    language: str | None,
) -> None:
    """Propose a hook, or a new revision of one."""
    proposal = Hooks(session.client).add(name, event, *_handler(file, language), tools=tools, order=order)
    for warning in proposal["warnings"]:
        output.note(warning)
    if proposal["deduplicated"]:
        session.report(proposal, f"This is what {proposal['approvalId']} already proposed for {name}.")
    else:
        session.report(proposal, f"{name} waits for approval. {_next_step(proposal)}")


@click.command("hook list")
@with_session
def list_hooks(session: Session) -> None:
    """List the hooks and what they guard."""
    columns = {key: key for key in ("name", "state", "scope", "revision", "event", "order", "tools")}
    session.table(Hooks(session.client).list(), columns, empty="No hooks. Run `hub hook add`.")


@click.command("hook disable")
@click.argument("name")
@with_session
def disable(session: Session, name: str) -> None:
    """Ask for a hook to be turned off. It guards until that is approved."""
    reply = Hooks(session.client).disable(name)
    if "approvalId" in reply:
        session.report(reply, f"{name} guards until disabling it is approved. {_next_step(reply)}")
    else:
        session.report(reply, f"{name} is already disabled.")


@click.command("hook activate")
@click.argument("name")
@with_session
def activate(session: Session, name: str) -> None:
    """Bring a disabled hook back, as it was approved."""
    session.report(Hooks(session.client).activate(name), f"{name} is running.")


def _handler(file: Path, language: str | None) -> tuple[str, str]:
    language = language or _LANGUAGES.get(file.suffix.lower())
    if language is None:
        raise click.UsageError(f"{file.name} does not end in {', '.join(_LANGUAGES)}, so give --language.")
    return language, inputs.text_file(file)


def _next_step(proposal: JsonObject) -> str:
    return f"An administrator runs `hub approve {proposal['approvalId']}`."
