"""What commands that talk to a hub share: who is signed in where, --json, --scope, and a person's consent."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property, wraps
from typing import Any

import click
from attrs import evolve

from hub.cli import browser_login, inputs, output, stored_login
from hub.cli.output import Columns
from hub.cli.stored_login import Login
from hub.client import Client, address
from hub.client.sessions import Sessions
from store.errors import Code, HubError
from store.jsontext import Json, JsonObject

# Renewal ends the old token, which a long command such as `hub watch` may be using. So it is left until late.
_RENEW_WITHIN = timedelta(hours=2)


class Session:
    """One command's dealings with a hub. With --json, each way of printing gives the reply's data instead."""

    def __init__(self, *, json: bool, scope: str | None) -> None:
        self.json = json
        self.scope = scope

    @cached_property
    def url(self) -> str:
        if chosen := os.environ.get("HUB_URL"):
            return address.parse(chosen).geturl()
        stored = stored_login.load()
        return stored.url if stored else address.DEFAULT_URL

    @cached_property
    def login(self) -> Login | None:
        """The stored login, if it is what this command uses. It is never used for another address."""
        stored = None if _given_token() else stored_login.load()
        return stored if stored and stored.url == self.url else None

    @cached_property
    def client(self) -> Client:
        token = self.login.token if self.login else _given_token()
        if not token:
            raise HubError(Code.UNAUTHENTICATED, f"You are not signed in to {self.url}.")
        client = self.connect(self.url, token)
        if self.login:
            _renew_if_due(client, self.login)
        return client

    def connect(self, url: str, token: str | None = None) -> Client:
        """Another client, closed when the command ends."""
        return click.get_current_context().with_resource(Client(url, token, scope=self.scope))

    def report(self, data: Json, text: str) -> None:
        self.show(data, lambda _: output.say(text))

    def details(self, data: JsonObject) -> None:
        self.show(data, output.details)

    def table(self, rows: list[JsonObject], columns: Columns, *, empty: str) -> None:
        self.show(rows, lambda _: output.table(rows, columns) if rows else output.note(empty))

    def show(self, data: Json, render: Callable[[Any], None]) -> None:
        (output.as_json if self.json else render)(data)

    def require_consent_possible(self, *, yes: bool) -> None:
        if inputs.at_terminal():
            return
        if self.login:
            message = (
                "With the stored login this needs a terminal. In a script, set HUB_TOKEN and pass --yes."
            )
            raise HubError(Code.FORBIDDEN_ACTION, message)
        if not yes:
            raise HubError(Code.FORBIDDEN_ACTION, "There is no terminal to ask at. In a script, pass --yes.")

    @contextmanager
    def consent(self, question: str, *, yes: bool) -> Iterator[Client]:
        """The client for something that only a person may do, once they have agreed.

        An agent on this machine can run commands with the stored login, so that takes a fresh sign-in.
        """
        self.require_consent_possible(yes=yes)
        if not yes:
            inputs.require_agreement(question)
        if self.login is None:
            yield self.client
            return
        fresh = Sessions(self.connect(self.url))
        name = self.login.username
        if self.login.by_browser:
            signed_in = browser_login.sign_in(fresh, fresh=True)
        else:
            signed_in = fresh.login(name, inputs.secret(f"Password of {name}"), self.login.tenant)
        try:
            if (signed_in["username"], signed_in.get("tenant", self.login.tenant)) != (
                name,
                self.login.tenant,
            ):
                raise HubError(Code.FORBIDDEN_ACTION, f"The browser signed in someone other than {name}.")
            yield fresh.client
        finally:
            with suppress(HubError):  # the token was never written down, so it is gone either way
                fresh.logout()


def with_session(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --json and --scope, and pass a `Session` first. Put it right above the function."""

    @click.option("--scope", envvar="HUB_SCOPE", metavar="NAME", help="The scope, if you are in several.")
    @click.option("--json", "as_json", is_flag=True, help="Print the reply's data as JSON.")
    @wraps(command)
    def run(*, as_json: bool, scope: str | None, **parameters: Any) -> None:
        command(Session(json=as_json, scope=scope), **parameters)

    return run


def runs_alone(session: Session) -> bool:
    """Whether a group that is also a command was given no subcommand. One would not get the group's options."""
    context = click.get_current_context()
    if context.invoked_subcommand is None:
        return True
    if session.json or context.get_parameter_source("scope") is click.core.ParameterSource.COMMANDLINE:
        raise click.UsageError("Put --json and --scope after the subcommand.")
    return False


yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask. Scripts need this and HUB_TOKEN.")


def shown_once(reply: JsonObject, *, undo: str) -> str:
    """A new token. The hub keeps no copy, so the reply to a retried request has none."""
    if "token" not in reply:
        raise HubError(
            Code.STATE_CONFLICT, f"The reply that held the token was lost. Run `{undo}` and try again."
        )
    return str(reply["token"])


def _renew_if_due(client: Client, login: Login) -> None:
    if login.expires_at and datetime.fromisoformat(login.expires_at) - datetime.now(UTC) < _RENEW_WITHIN:
        with suppress(HubError):  # the command's own request will say what is wrong
            reply = Sessions(client).renew()
            later = reply["expiresAt"] if reply["expiresAt"] > login.expires_at else None
            stored_login.save(evolve(login, token=reply["token"], expires_at=later))


def _given_token() -> str:
    return os.environ.get("HUB_TOKEN", "").strip()
