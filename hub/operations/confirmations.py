"""Confirming a call from outside it, which only a signed-in person can do."""

from attrs import frozen

from hub.operations.context import ById, Context, InScope
from hub.operations.replies import Download, StoredJson
from store import blobs
from store.shapes import Line, Name
from store.tasks import confirmations
from store.tasks.confirmations import ConfirmationView


@frozen
class Consent:
    id: str
    args_digest: Line  # of the arguments that the person was shown
    scope: Name | None = None


async def list_confirmations(context: Context, request: InScope) -> list[ConfirmationView]:
    return confirmations.waiting(context.db, context.caller, request.scope, context.hub.clock())


async def show_confirmation(context: Context, request: ById) -> ConfirmationView:
    asked = confirmations.readable(context.db, context.caller, request.id, context.hub.clock())
    return confirmations.view(context.db, asked)


async def confirmation_arguments(context: Context, request: ById) -> StoredJson:
    asked = confirmations.readable(context.db, context.caller, request.id, context.hub.clock())
    return Download(blobs.find(context.db, asked.arguments_sha256), "application/json")


async def confirm(context: Context, request: Consent) -> ConfirmationView:
    return await context.write(confirmations.confirm, request.id, request.args_digest)


async def decline(context: Context, request: ById) -> ConfirmationView:
    return await context.write(confirmations.decline, request.id)
