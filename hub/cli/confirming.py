"""Sending arguments that the hub may want their sender to confirm."""

from collections.abc import Callable

import click

from hub.cli import inputs, output
from store.errors import Code, HubError
from store.jsontext import Json, JsonObject

confirm_option = click.option(
    "--confirm", metavar="DIGEST", help="Confirm the arguments that have this digest."
)


def confirmed(send: Callable[[str | None], Json], arguments: JsonObject, digest: str | None) -> Json:
    """Send with the digest given. If the hub wants one, ask the person here and send again."""
    try:
        return send(digest)
    except HubError as error:
        if error.code is not Code.CONFIRMATION_REQUIRED or not inputs.at_terminal():
            raise
        wanted = error.details
    output.arguments(arguments, err=True)
    inputs.require_agreement(f"Run {wanted['tool']} with exactly these arguments?")
    return send(wanted["argsDigest"])
