"""Searching the registry, and looking at one asset."""

import click

from hub.cli import output, review
from hub.cli.session import Session, with_session
from hub.client.registry import Registry
from hub.client.runs import Runs
from store.jsontext import JsonObject

asset = click.Group("asset", help="Look at one asset, or switch it off and on. NAME may be its id.")

_name_argument = click.argument("name")


@click.command("assets")
@click.argument("words", nargs=-1)
@click.option("--kind", help="Only this kind, such as skill-package, agent or product-line.")
@with_session
def assets(session: Session, words: tuple[str, ...], kind: str | None) -> None:
    """List what was imported, or those with all WORDS in their name or description."""
    columns = {key: key for key in ("name", "kind", "state", "revision", "scope", "description")}
    found = Registry(session.client).search(" ".join(words), kind)
    session.table(
        found, columns, empty="None matches." if words or kind else "Nothing yet. Run `hub import`."
    )


@click.command("asset show")
@_name_argument
@with_session
def show(session: Session, name: str) -> None:
    """Show an asset and the history of its revisions."""
    session.show(Registry(session.client).show(_id_of(session, name)), _show_history)


@click.command("asset compatibility")
@_name_argument
@with_session
def compatibility(session: Session, name: str) -> None:
    """List the harnesses that a run has seen load this skill."""
    known = Runs(session.client).known_compatible(_id_of(session, name))
    session.table(known, {"harness": "harness", "version": "version"}, empty="No run has loaded it yet.")


@click.command("asset diff")
@_name_argument
@click.option("--base", type=click.IntRange(1), help="The revision to compare with.")
@click.option("--to", type=click.IntRange(1), help="The revision to look at. [default: the newest]")
@click.option("--path", help="Only this file, however large.")
@with_session
def diff(session: Session, name: str, base: int | None, to: int | None, path: str | None) -> None:
    """Show what changed between two revisions."""
    session.show(Registry(session.client).diff(_id_of(session, name), base, to, path), review.show_changes)


@click.command("asset deliveries")
@_name_argument
@with_session
def deliveries(session: Session, name: str) -> None:
    """List who received which revision of an instruction."""
    columns = {"revision": "revision", "person": "person", "target": "target", "last": "lastAt"}
    session.table(Registry(session.client).deliveries(_id_of(session, name)), columns, empty="Nobody yet.")


@click.command("asset disable")
@_name_argument
@with_session
def disable(session: Session, name: str) -> None:
    """Stop handing out an asset, or ask for a product line's removal."""
    reply = Registry(session.client).switch(_id_of(session, name), running=False)
    waiting = f"That needs a decision. An administrator runs `hub approve {reply.get('approvalId')}`."
    session.report(reply, waiting if "approvalId" in reply else f"{name} is disabled.")


@click.command("asset activate")
@_name_argument
@with_session
def activate(session: Session, name: str) -> None:
    """Bring a disabled asset back, as it was approved."""
    session.report(
        Registry(session.client).switch(_id_of(session, name), running=True), f"{name} is running."
    )


def _id_of(session: Session, name: str) -> str:
    from hub.harness.installing import selection

    if name.startswith("ast_"):
        return name
    found = selection.matching(Registry(session.client).search(), name)
    if len(found) > 1:
        raise selection.ambiguous(name, found)
    return str(found[0]["id"])


def _show_history(shown: JsonObject) -> None:
    output.details({key: value for key, value in shown.items() if key != "revisions"})
    output.say()
    columns = {"revision": "revision", "state": "state", "by": "author", "at": "createdAt", "sha": "sha256"}
    output.table(shown["revisions"], columns)
