"""Signing in and out."""

import os

import click

from hub.cli import browser_login, inputs, output, stored_login
from hub.cli.session import Session, with_session
from hub.cli.stored_login import Login
from hub.client.sessions import Sessions
from store.errors import Code, HubError
from store.jsontext import Json


@click.command("login")
@click.argument("username", required=False)
@click.option("--url", help="The hub's address. [default: HUB_URL, the last login's, or this machine's]")
@click.option("--tenant", help="The tenant, if it is not the first.")
@click.option(
    "--invitation", "invited", is_flag=True, help="Join: give your invitation, and choose a password."
)
@click.option("--browser", is_flag=True, help="Sign in with a browser, here or on another device.")
@with_session
def login(
    session: Session, username: str | None, url: str | None, tenant: str | None, invited: bool, browser: bool
) -> None:
    """Sign in, and keep the login for later commands.

    With no USERNAME, a hub that has single sign-on signs you in through a browser.
    The password comes from a prompt or from stdin. With --invitation, stdin has the invitation on its first line.
    """
    client = session.connect(url or session.url)
    if not (browser or invited or username or tenant):
        ways = Sessions(client).ways_in()
        browser = ways["singleSignOn"] and (inputs.at_terminal() or not ways["password"])
    if browser:
        reply = browser_login.sign_in(Sessions(client))
    elif invited:
        reply = _join(Sessions(client))
    else:
        if username is None:
            username = click.prompt("Username", "admin", err=True) if inputs.at_terminal() else "admin"
        reply = Sessions(client).login(username, inputs.secret(f"Password of {username}"), tenant)
    stored_login.save(
        Login(
            client.url,
            reply["username"],
            reply["token"],
            reply.get("tenant", tenant),
            reply["expiresAt"],
            browser,
        )
    )
    session.report(reply, f"Signed in to {client.url} as {reply['username']}, until {reply['expiresAt']}.")
    if not reply["roles"]:
        output.note("You have no role in any scope yet. Ask an administrator for one.")
    if os.environ.get("HUB_TOKEN"):
        output.note("HUB_TOKEN is set, and commands use it instead of this login.")


@click.command("logout")
@with_session
def logout(session: Session) -> None:
    """End the session, and forget the stored login."""
    sessions = Sessions(session.client)
    if session.login:
        stored_login.forget()  # first, so that it goes even if the hub does not answer
    try:
        reply = sessions.logout()
    except HubError as error:
        if error.code is not Code.UNAUTHENTICATED:
            raise
        reply = {}  # it had ended already
    session.report(reply, f"Signed out of {session.url}.")


password = click.Group("password", help="Change your password.")


@click.command("password change")
@with_session
def change_password(session: Session) -> None:
    """Change your password, and end your other sessions.

    The current one and the new one come from prompts, or from two lines of stdin.
    """
    reply = Sessions(session.client).change_password(*inputs.secret_and_new_password("Current password"))
    session.report(reply, "Your password is changed, and your other sessions have ended.")


@click.command("whoami")
@with_session
def whoami(session: Session) -> None:
    """Show who you are to the hub, and your roles."""
    me = Sessions(session.client).whoami()
    roles = [f"{role} of {scope}" for scope, role in me["roles"].items()]
    session.show(me, lambda _: output.details({"hub": session.url} | me | {"roles": roles}))


def _join(sessions: Sessions) -> Json:
    try:
        return sessions.accept(*inputs.secret_and_new_password("Invitation"))
    except HubError as error:
        if error.code is not Code.UNAUTHENTICATED:
            raise
        raise HubError(error.code, f"{error.message} Then repeat `hub login --invitation`.") from None
