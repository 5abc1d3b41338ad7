"""Providers' credentials."""

import click

from hub.cli import device_login, inputs
from hub.cli.session import Session, with_session
from hub.client.credentials import Credentials

credential = click.Group("credential", help="Set the secrets that providers are called with.")


@click.command("credential set")
@click.argument("provider")
@with_session
def set_credential(session: Session, provider: str) -> None:
    """Store your own secret for a provider, or replace its shared one. It is asked for, or read from stdin."""
    reply = Credentials(session.client).set(provider, inputs.secret(f"The secret for {provider}"))
    whose = "Your" if reply["personal"] else "The shared"
    session.report(reply, f"{whose} credential for {provider} is set. The next call uses it.")


@click.command("credential login")
@click.argument("provider")
@with_session
def log_in(session: Session, provider: str) -> None:
    """Sign in to a provider's authorization server with a code, in a browser on any device."""
    credentials = Credentials(session.client)
    session.report(
        device_login.finish(credentials, credentials.log_in(provider)), f"Signed in to {provider}."
    )


@click.command("credential list")
@with_session
def list_credentials(session: Session) -> None:
    """Show which credentials are set, missing or expired."""
    columns = {key: key for key in ("provider", "scope", "mode", "personal", "state")}
    columns |= {"set by": "setBy", "set at": "setAt"}
    session.table(Credentials(session.client).list(), columns, empty="No provider uses a credential.")


@click.command("credential remove")
@click.argument("provider")
@with_session
def remove(session: Session, provider: str) -> None:
    """Delete your own secret for a provider, or its shared one."""
    reply = Credentials(session.client).remove(provider)
    session.report(reply, f"The hub no longer holds that credential. Revoke it at {provider} too.")


@click.command("credential rotate-key")
@with_session
def rotate_key(session: Session) -> None:
    """Replace the key with which the hub signs tokens for upstreams."""
    reply = Credentials(session.client).rotate_key()
    session.report(reply, f"Tokens are now signed with {reply['keyId']}.")
