"""Exporting the audit."""

import click

from hub.cli import inputs, output
from hub.cli.session import Session, with_session
from hub.client.people import Audit


@click.command("audit")
@click.option("--principal", metavar="USER", help="Only what this person or worker did.")
@click.option("--action", help="Such as tool.call, or all of a family, such as change.")
@click.option("--subject", help="Such as a tool's name.")
@click.option("--task", "taskId", metavar="ID", help="Only entries about this task.")
@click.option("--since", metavar="TIME", callback=inputs.moment, help="Local time, unless it names a zone.")
@click.option("--until", metavar="TIME", callback=inputs.moment, help="Up to, and not including, this time.")
@click.option(
    "--open", "opened", metavar="TASK", help="Show one call's arguments and result, if policy allows."
)
@click.option("--reason", help="Why you open it, for the audit.")
@with_session
def audit(session: Session, opened: str | None, reason: str | None, **filters: str | None) -> None:
    """Print who called, changed and decided what, as JSON Lines, oldest first."""
    trail = Audit(session.client)
    if opened:
        output.as_json(trail.open(opened, reason))
    elif session.json:
        output.as_json({"items": list(trail.entries(**filters))})
    else:
        for entry in trail.entries(**filters):
            output.as_json_line(entry)
