"""Confirming a call that an agent was refused."""

import click

from hub.cli import output
from hub.cli.session import Session, with_session, yes_option
from hub.client.confirmations import Confirmations


@click.command("confirm")
@click.argument("confirmation_id", metavar="[ID]", required=False)
@click.option("--decline", is_flag=True, help="Drop the request instead.")
@yes_option
@with_session
def confirm(session: Session, confirmation_id: str | None, decline: bool, yes: bool) -> None:
    """List your calls that wait for confirmation, or show one and confirm it.

    One repeat of exactly that call then goes through. With the stored login this needs a terminal and your password.
    """
    requests = Confirmations(session.client)
    if confirmation_id is None:
        if decline:
            raise click.UsageError("Say which ID to decline.")
        columns = {"id": "confirmationId", "scope": "scope", "expires": "expiresAt", "call": "summary"}
        session.table(requests.list(), columns, empty="Nothing waits for your confirmation.")
    elif decline:
        session.report(requests.decline(confirmation_id), f"Declined {confirmation_id}.")
    else:
        request = requests.show(confirmation_id)
        output.details({key: request[key] for key in ("tool", "scope", "createdAt")}, err=session.json)
        output.arguments(request["arguments"], err=session.json)
        with session.consent("Allow one call with exactly these arguments?", yes=yes) as client:
            confirmed = Confirmations(client).confirm(request)
        session.report(confirmed, "Confirmed. Tell your agent to repeat the call.")
