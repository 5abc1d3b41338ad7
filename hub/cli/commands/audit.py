"""Exporting the audit."""

from datetime import datetime

import click

from hub.cli import output
from hub.cli.session import Session, with_session
from hub.client.people import Audit


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    try:
        return text and datetime.fromisoformat(text).astimezone().isoformat()
    except (ValueError, OverflowError):
        raise click.BadParameter(
            "expected a date or a time, such as 2027-01-31 or 2027-01-31T09:00Z"
        ) from None


@click.command("audit")
@click.option("--principal", metavar="USER", help="Only what this person or worker did.")
@click.option("--action", help="Such as tool.call, or all of a family, such as change.")
@click.option("--subject", help="Such as a tool's name.")
@click.option("--task", "taskId", metavar="ID", help="Only entries about this task.")
@click.option("--since", metavar="TIME", callback=_moment, help="Local time, unless it names a zone.")
@click.option("--until", metavar="TIME", callback=_moment, help="Up to, and not including, this time.")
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
