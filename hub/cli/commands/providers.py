"""Registering upstream servers, and switching them on and off."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import click

from hub.cli import device_login, inputs, output, progress, review
from hub.cli.host import require_own, with_folder
from hub.cli.session import Session, with_session
from hub.client.approvals import Approvals
from hub.client.credentials import Credentials
from hub.client.providers import Providers
from store.errors import Code, HubError
from store.folder import DataFolder
from store.jsontext import Json, JsonObject

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True)
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True)


def _variables(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


@click.command("provider add")
@click.argument("name")
@click.argument("command", nargs=-1, metavar="[-- COMMAND...]")
@click.option("--profile", metavar="NAME", help="A profile that the host's operator has written.")
@click.option("--url", help="The server's streamable HTTP address.")
@click.option(
    "--connector", type=click.Choice(["http-get"]), help="--url is a base for GET, not an MCP server."
)
@click.option("--folder", "documents", type=_FOLDER, help="A folder of documents to list, search and read.")
@click.option("--declaration", type=_FILE, help="A JSON file with the rules for its tools.")
@click.option("--credential-env", metavar="NAME", help="The variable in which the command gets its secret.")
@click.option("--credential-header", metavar="NAME", help="The secret's header. [default: Authorization]")
@click.option("--credential-scheme", metavar="WORD", help="The word before the secret, such as Bearer.")
@click.option("--env", metavar="NAME=VALUE", multiple=True, callback=_variables, help="Not for secrets.")
@click.option("--cwd", type=_FOLDER, help="Where the command runs.")
@click.option("--ca", type=_FILE, help="The PEM file that vouches for the server's certificate.")
@click.option("--shared", is_flag=True, help="One process or session for everyone, not one for each person.")
@click.option("--timeout", type=float, metavar="SECONDS", help="The longest that a call may take.")
@click.option("--yes", "-y", is_flag=True, help="Approve it without asking. Scripts also need HUB_TOKEN.")
@with_folder
@with_session
def add(
    session: Session,
    name: str,
    profile: str | None,
    declaration: str | None,
    yes: bool,
    folder: DataFolder,
    **options: Any,
) -> None:
    """Register an MCP server, and offer its approval.

    On the hub's host, --url, --folder or a COMMAND writes the profile NAME first. Anywhere else, name a
    --profile. If the server needs a secret, it is asked for, or read from stdin.
    """
    options["folder"] = options.pop("documents")
    settings = {
        key: value
        for key, value in sorted(options.items())
        if value not in (None, (), {}) and value is not False
    }
    if [bool(profile), "url" in settings, "command" in settings, "folder" in settings].count(True) != 1:
        raise click.UsageError("Give exactly one of --profile NAME, --url URL, --folder DIR and -- COMMAND.")
    if profile and settings:
        raise click.UsageError(f"--{next(iter(settings)).replace('_', '-')} belongs in the profile's file.")
    rules = inputs.json_file(Path(declaration)) if declaration else None
    providers = Providers(session.client)
    if yes:
        session.require_consent_possible(yes=True)
    with nullcontext() if profile else _new_profile(folder, name, _completed(settings, session.scope)):
        send = partial(providers.add, name, profile or name, declaration=rules)
        proposal = _propose(session, name, profile or name, send, {})
    _conclude(session, name, proposal, yes)


@click.command("provider refresh")
@click.argument("name")
@click.option("--credential", is_flag=True, help="Propose a new secret or login with it.")
@click.option("--yes", "-y", is_flag=True, help="Approve it without asking. Scripts also need HUB_TOKEN.")
@with_session
def refresh(session: Session, name: str, credential: bool, yes: bool) -> None:
    """Propose a provider's profile and tools as they are now. Its declaration and credential stay."""
    providers = Providers(session.client)
    if yes:
        session.require_consent_possible(yes=True)
    provider = providers.find(name)
    profile, mode = provider["profile"], (provider["credential"] or {}).get("mode")
    given = _authority(session, name, profile, mode) if credential else {}
    proposal = _propose(session, name, profile, partial(providers.refresh, provider["id"]), given)
    if Approvals(session.client).show(proposal["approvalId"])["status"] == "approved":
        session.report(proposal | {"status": "approved"}, f"{name} is as it was approved.")
    else:
        _conclude(session, name, proposal, yes)


@click.command("provider list")
@with_session
def list_providers(session: Session) -> None:
    """List the providers and their states. Administrators also see what differs from the approval."""
    plain = {key: key for key in ("name", "state", "scope", "revision", "owner", "id")}
    columns: output.Columns = {**plain, "drift": _drift}
    session.table(Providers(session.client).list(), columns, empty="No providers. Run `hub provider add`.")


@click.command("provider disable")
@click.argument("name")
@with_session
def disable(session: Session, name: str) -> None:
    """Take a provider's tools out of the catalog."""
    session.report(Providers(session.client).disable(name), f"{name} is disabled.")


@click.command("provider activate")
@click.argument("name")
@with_session
def activate(session: Session, name: str) -> None:
    """Bring a disabled provider back, as it was approved."""
    session.report(Providers(session.client).activate(name), f"{name} is running.")


def _completed(settings: JsonObject, scope: str | None) -> JsonObject:
    """Make the profile mean what was typed. By itself it would run in / and serve only the root scope."""
    starts = {word.rpartition("=")[2].partition("/")[0] for word in settings.get("command", ())}
    if "cwd" not in settings and any(map(os.path.lexists, starts)):
        settings = settings | {"cwd": str(Path.cwd())}
        output.note(f"The command names a relative path, so it will run in {Path.cwd()}.")
    return settings | ({"scopes": [scope]} if scope else {})


@contextmanager
def _new_profile(folder: DataFolder, name: str, settings: JsonObject) -> Iterator[None]:
    """Write the profile, and take it back if the block fails."""
    from store.profiles import Profiles

    if not folder.database.exists():
        message = (
            f"{folder.path} is not a hub's data folder. Pass --data, or use --profile away from the host."
        )
        raise HubError(Code.INVALID_PROFILE, message)
    require_own(folder)
    path = folder.profiles / f"{name}.toml"
    is_new = not path.exists()
    Profiles(folder.profiles).write(name, settings)
    try:
        yield
    except BaseException:
        if is_new:
            path.unlink()
        raise


def _propose(
    session: Session, name: str, profile: str, send: Callable[..., Json], given: JsonObject
) -> JsonObject:
    """Send the proposal, and again with a secret or a login if the hub asks for one."""

    def attempt() -> JsonObject:
        with progress.working(f"Asking {name} for its tools"):
            return dict(send(**given))

    try:
        return attempt()
    except HubError as error:
        if error.code is not Code.SOURCE_LOGIN_EXPIRED or given:
            raise
        given = _authority(session, name, profile, error.details.get("mode"))
    return attempt()


def _authority(session: Session, name: str, profile: str, mode: str | None) -> JsonObject:
    if mode != "oauth-login":
        return {"credential": inputs.secret(f"The secret for {name}")}
    credentials = Credentials(session.client)
    return {"login": device_login.finish(credentials, credentials.log_in_to_profile(profile))["loginId"]}


def _conclude(session: Session, name: str, proposal: JsonObject, yes: bool) -> None:
    status = _offer_approval(session, proposal["approvalId"], yes)
    waiting = f"{name} waits for approval. An administrator runs `hub approve {proposal['approvalId']}`."
    done = f"{name} is approved. See its tools with `hub tools`."
    session.report(proposal | {"status": status}, done if status == "approved" else waiting)


def _drift(provider: JsonObject) -> list[str]:
    drift = provider.get("drift") or {"profile": None, "tools": []}
    tools = sorted(drift["tools"], key=lambda tool: tool["change"] == "reworded")
    profile = [f"profile {drift['profile']}"] if drift["profile"] else []
    return profile + [f"{tool['name']} {tool['change']}" for tool in tools]


def _offer_approval(session: Session, approval_id: str, yes: bool) -> str:
    """The request's status, after its applicant has had the chance to decide it."""
    request = Approvals(session.client).show(approval_id)
    review.show(request, err=session.json)
    output.say(err=session.json)
    if request["eligibility"]["mayDecide"] and (yes or inputs.agrees("Approve it now?")):
        with session.consent("Approve it now?", yes=True) as client:
            request = Approvals(client).decide(request, approve=True)
    return str(request["status"])
