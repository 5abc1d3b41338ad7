"""People, their roles, scopes and scope policy."""

import click

from hub.cli import inputs, output
from hub.cli.session import Session, with_session
from hub.client.people import People, Scopes
from store.identity.roles import Role
from store.jsontext import JsonObject

user = click.Group("user", help="Invite, list and suspend people.")
role = click.Group("role", help="Ask for a person's role in a scope to change.")
scope = click.Group("scope", help="Create and list scopes, and set their policy.")

_ROLES = click.Choice([role.value for role in Role])


@click.command("user add")
@click.argument("username")
@click.option("--role", "wanted", type=_ROLES, default="member", show_default=True)
@with_session
def add_user(session: Session, username: str, wanted: str) -> None:
    """Invite a person. Once that is approved, they set their own password."""
    reply = People(session.client).invite(username, wanted)
    lines = [
        _waiting(reply),
        f"Then give {username} this invitation, which is shown only once:",
        f"  {reply.get('invitation', '(its reply was lost: run this command again)')}",
        f"They join with: hub login --invitation --url {session.url}",
        *([f"Or in a browser: {reply['link']}"] if "link" in reply else []),
    ]
    session.report(reply, "\n".join(lines))


@click.command("user list")
@with_session
def list_users(session: Session) -> None:
    """List the people in your scopes."""

    def roles(person: JsonObject) -> list[str]:
        return [f"{held} of {name}" for name, held in person["roles"].items()]

    columns: output.Columns = {"username": "username", "status": "status", "roles": roles}
    session.table(People(session.client).list(), columns, empty="Nobody shares a scope with you.")


@click.command("user suspend")
@click.argument("username")
@with_session
def suspend(session: Session, username: str) -> None:
    """Lock a person out at once, and end all their tokens."""
    session.report(People(session.client).suspend(username), f"{username} is suspended.")


@click.command("user resume")
@click.argument("username")
@with_session
def resume(session: Session, username: str) -> None:
    """Let a suspended person sign in again. Their old tokens stay ended."""
    session.report(People(session.client).resume(username), f"{username} can sign in again.")


@click.command("role grant")
@click.argument("username")
@click.argument("wanted", metavar="ROLE", type=_ROLES)
@with_session
def grant(session: Session, username: str, wanted: str) -> None:
    """Ask for a person to be a guest, member or administrator of the scope."""
    reply = People(session.client).grant(username, wanted)
    session.report(reply, _waiting(reply))


@click.command("role revoke")
@click.argument("username")
@with_session
def revoke(session: Session, username: str) -> None:
    """Ask for a person to be removed from the scope."""
    reply = People(session.client).revoke(username)
    session.report(reply, _waiting(reply))


@click.command("scope create")
@click.argument("name")
@click.option("--administrator", metavar="USER", help="Also ask for this person to administer it.")
@with_session
def create_scope(session: Session, name: str, administrator: str | None) -> None:
    """Create an empty scope. You get no role in it."""
    reply = Scopes(session.client).create(name, administrator)
    step = _waiting(reply) if administrator else f"Next: hub role grant USER administrator --scope {name}"
    session.report(reply, f"Created the scope {name}.\n{step}")


@click.command("scope list")
@with_session
def list_scopes(session: Session) -> None:
    """List scopes, with your role in each."""
    columns = {"name": "name", "root": "root", "your role": "role"}
    session.table(Scopes(session.client).list(), columns, empty="You have no role in any scope.")


@click.command("scope policy")
@click.argument("change", metavar="[JSON]", required=False)
@with_session
def policy(session: Session, change: str | None) -> None:
    """Show the scope's policy, or ask for a change such as '{"callsPerMinute": 600}'."""
    scopes = Scopes(session.client)
    if change is None:
        session.details(scopes.policy())
        return
    reply = scopes.change_policy(inputs.json_object(change))
    session.report(reply, _waiting(reply))


def _waiting(reply: JsonObject) -> str:
    where = f" of {reply['decidedIn']}" if "decidedIn" in reply else ""
    return f"This waits for an administrator{where}: hub approve {reply['approvalId']}"
