"""Answering, mending, cancelling and reconciling a task."""

from typing import Literal

from attrs import evolve, frozen

from actors import bodies
from hub import links
from hub.operations import calls
from hub.operations.context import ById, Context
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import Bulk, JsonObject
from store.providers import catalog
from store.shapes import Line, Name, Paragraph
from store.tasks import confirmations, reconciling, records, steering
from store.tasks.reconciling import ReconciledTask
from store.tasks.steering import Cancellation, TaskStanding


@frozen
class TaskInput:
    """Either the response to a pending input, or with `input` a new input for the whole task."""

    id: str
    pending_input_id: Line | None = None
    action: Literal["accept", "decline", "cancel"] = "accept"
    response: JsonObject | None = None
    input: Bulk | None = None
    input_revision_id: Line | None = None  # if given, the revision that the sender saw
    confirmation: Line | None = None
    scope: Name | None = None


@frozen
class Reconciliation:
    """With `happened` and `statement`, a person's word. With neither, the provider's declared check is run."""

    id: str
    happened: bool | None = None
    statement: Paragraph | None = None
    scope: Name | None = None


async def give_input(context: Context, request: TaskInput) -> TaskStanding:
    if request.input is None:
        return await context.write(
            steering.respond,
            request.id,
            request.input_revision_id,
            request.pending_input_id,
            request.action,
            request.response,
        )
    if request.response is not None:
        raise HubError(Code.INVALID_PAYLOAD, "Give either a response or a new input, not both.")
    task = steering.owned(context.db, context.caller, request.id, request.input_revision_id)
    steering.require_replaceable(context.db, task)
    tool = catalog.callable_tool(context.db, context.caller, None, task.tool or "")
    given, digest = await calls.checked(context, tool, request.input)
    if tool.needs_confirmation:
        refusal = await context.hub.writer.submit(
            confirmations.spend, context.caller, tool, given, digest, request.confirmation
        )
        if refusal:
            raise links.with_confirmation(context.hub.url, refusal)
    return await context.write(steering.replace_input, task.id, task.input_revision_id, tool, given, digest)


async def cancel(context: Context, request: ById) -> Cancellation:
    return await context.write(steering.cancel, request.id)


async def reconcile(context: Context, request: Reconciliation) -> ReconciledTask:
    if request.happened is not None and request.statement is not None:
        return await context.write(reconciling.state, request.id, request.happened, request.statement)
    if (request.happened, request.statement) != (None, None):
        raise HubError(Code.INVALID_PAYLOAD, "Say both whether the write happened and how you know.")
    return await _run_check(context, request.id)


async def _run_check(context: Context, task_id: str) -> ReconciledTask:
    db = context.db
    task = reconciling.unknown_task(db, context.caller, task_id)
    check, tool = reconciling.declared_check(db, task)
    written = jsontext.decode(await bodies.read(db.folder, records.input_of(db, task)), jsontext.KEPT_DEPTH)
    arguments = await calls.checked(context, tool, reconciling.check_arguments(check, written))
    started = await evolve(context, attempt=None).write(reconciling.start_check, task_id, tool, *arguments)
    checked = await calls.watch(context.hub, started["checkTaskId"], None)
    if checked.evidence_id is not None:
        delivery = await calls.delivery_of(context, checked, checked.evidence_id)
        if (happened := reconciling.verdict(check, delivery.result)) is not None:
            return await context.write(reconciling.conclude, task_id, happened, checked.id)
    message = (
        f"The check is {checked.phase} and proves nothing either way. Run it again, or state what you know."
    )
    raise HubError(Code.OUTCOME_UNKNOWN, message, taskId=task_id, **started)
