"""What only the host's operator does. These work whether or not the hub is running."""

import click

from hub.cli import inputs, output, review
from hub.cli.host import with_folder
from hub.client.approvals import binding_of
from store.errors import Code, HubError
from store.folder import DataFolder
from store.jsontext import Json

tenant = click.Group("tenant", help="Add a tenant: people and scopes that share nothing with the others.")


def ask(folder: DataFolder, operation: str, **fields: Json) -> Json:
    import trio

    from hub import host_door

    return trio.run(host_door.ask, folder, operation, fields)


@click.command("tenant add")
@click.argument("name")
@with_folder
def add_tenant(folder: DataFolder, name: str) -> None:
    """Create a tenant with the scope `main` and the administrator `admin`.

    Their password comes from a prompt or from stdin.
    """
    ask(folder, "add_tenant", name=name, password=inputs.secret(f"Password for admin of {name}", twice=True))
    output.say(f"Created the tenant {name}. Sign in with: hub login admin --tenant {name}")


@click.command("reset-password")
@click.argument("username", metavar="USER")
@click.option("--tenant", "tenant_name", default="default", show_default=True)
@click.option("--resume", is_flag=True, help="Also lift a suspension.")
@with_folder
def reset_password(folder: DataFolder, username: str, tenant_name: str, resume: bool) -> None:
    """Set a person's password, from a prompt or from stdin, and end all their tokens."""
    password = inputs.secret(f"New password for {username}", twice=True)
    reply = ask(
        folder, "reset_password", username=username, password=password, tenant=tenant_name, resume=resume
    )
    output.say(f"{reply['username']} has a new password, and their tokens have ended.")
    if reply["suspended"]:
        output.note("They are still suspended. --resume lifts that.")


@click.command("override")
@click.argument("approval_id", metavar="ID")
@click.option("--decline", is_flag=True, help="Decline it instead.")
@click.option("--reason", help="Why, for the applicant and the record.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask. Scripts need this.")
@with_folder
def override(folder: DataFolder, approval_id: str, decline: bool, reason: str | None, yes: bool) -> None:
    """Approve a request that no administrator is left to decide. It is recorded as an override."""
    request = ask(folder, "show_approval", id=approval_id)
    review.show(request)
    if not yes and not inputs.at_terminal():
        raise HubError(Code.FORBIDDEN_ACTION, "There is no terminal to ask at. In a script, pass --yes.")
    if not yes:
        inputs.require_agreement("Decline this?" if decline else "Approve this?")
    decided = ask(
        folder, "override", id=approval_id, approve=not decline, binding=binding_of(request), reason=reason
    )
    output.say(f"{approval_id} is {decided['status']}, by override.")
