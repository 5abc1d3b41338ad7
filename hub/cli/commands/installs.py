"""Installing approved assets for a harness, and taking them out again."""

import os
from pathlib import Path
from typing import Any

import click

from hub.cli import output
from hub.cli.places import with_place
from hub.cli.session import Session, with_session
from hub.client.registry import Registry
from store.errors import Code, HubError
from store.jsontext import JsonObject

_force_option = click.option("--force", is_flag=True, help="Discard edits to files that the hub installed.")


@click.command("install")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--all", "everything", is_flag=True, help="Everything that is approved in your scopes.")
@click.option("--target", "targets", multiple=True, metavar="HARNESS", help="For whom. [default: detected]")
@click.option("--check", is_flag=True, help="Change nothing, and fail if anything has drifted.")
@click.option("--revision", type=click.IntRange(1), help="Install this revision of NAME, and pin it.")
@click.option("--pin/--unpin", default=None, help="Keep these revisions, or follow approvals again.")
@click.option("--allow-loss", is_flag=True, help="Also what would lose a restriction in the target.")
@_force_option
@with_place
@with_session
def install(session: Session, folder: Path, check: bool, **choices: Any) -> None:
    """Install approved skills, agents, commands, instructions and bundles.

    With no NAME, bring what is installed up to date, and remove what was disabled.
    """
    from hub.harness.installing.sync import Choice, sync

    choice = Choice(**choices)
    if check:
        _check(session, folder)
        return
    registry = Registry(session.client)
    _finish(session, sync(folder, registry.search(), registry.fetch, choice).to_json())


@click.command("uninstall")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--all", "everything", is_flag=True, help="Everything that the hub installed here.")
@_force_option
@with_place
@with_session
def uninstall(
    session: Session, folder: Path, user: bool, names: tuple[str, ...], everything: bool, force: bool
) -> None:
    """Remove what `hub install` wrote, and nothing else. It needs no hub."""
    from hub.harness.installing.sync import remove

    if bool(names) == everything:
        raise click.UsageError("Give either names or --all.")
    _finish(session, remove(folder, names, force=force).to_json())


def _check(session: Session, folder: Path) -> None:
    from hub.harness.formats import lockfile
    from hub.harness.installing import install, selection

    lock, drift = lockfile.read_lock(folder), install.check(folder)
    if session.login or os.environ.get("HUB_TOKEN"):
        drift += selection.behind(Registry(session.client).search(), lock)
    else:
        output.note("You are not signed in, so the files were compared only with the lock file.")
    if not lock:
        output.note(f"There is no {lockfile.LOCK_FILE} in {folder.absolute()}, so there is nothing to check.")
    text = "\n".join(map(str, drift)) or f"No drift in {len(lock)} installed assets."
    session.report({"drift": [{"path": one.path, "message": one.message} for one in drift]}, text)
    if drift:
        raise HubError(Code.STATE_CONFLICT, "What is installed has drifted. Run `hub install`.")


def _finish(session: Session, report: JsonObject) -> None:
    session.show(report, _show)
    if report["clashes"]:
        raise HubError(Code.STATE_CONFLICT, f"{len(report['clashes'])} left alone: {report['clashes'][0]}")


def _show(report: JsonObject) -> None:
    for remark in (*report["warnings"], *report["clashes"][1:]):
        output.note(remark)
    lines = [
        f"{outcome.title()}: {', '.join(names) if len(names) <= 10 else f'{len(names)} assets'}"
        for outcome in ("installed", "updated", "removed", "unchanged")
        if (names := report[outcome])
    ]
    output.say("\n".join(lines) or "Nothing changed. `hub assets` lists what can be installed.")
