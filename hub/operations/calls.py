"""Calling a tool, or handing the call over: admission, the wait, and the verified answer."""

import secrets
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from typing import Annotated, TypeAlias, TypedDict

import trio
from attrs import Factory, define, frozen
from msgspec import Meta

from actors import traces
from actors.allowances import Rate
from hub import links
from hub.operations.context import Context, InScope
from hub.operations.replies import Listing
from hub.services import Hub
from store import jsontext
from store.blobs import Blob
from store.database import Aborted, Reader, Transaction, cached
from store.errors import Code, HubError
from store.identity import callers, policy
from store.identity.callers import Caller
from store.ids import HOUR, MINUTE
from store.jsontext import Bulk, JsonObject, Raw
from store.materials import evidence
from store.providers import catalog
from store.providers.pinned import Governance, Tool
from store.receipts import Attempt, ControlAttempt
from store.shapes import Key, Line, Name
from store.tasks import admission, arguments, leases, records
from store.tasks.admission import Admission, Submission
from store.tasks.records import ENDED, SETTLED, Flow, Task

WaitMs: TypeAlias = Annotated[int, Meta(ge=0, le=3_600_000)]


@frozen
class ToolCall:
    name: str
    idempotency_key: Key
    arguments: Bulk = Factory(dict)
    wait_ms: WaitMs | None = None
    confirmation: Line | None = None
    scope: Name | None = None


@frozen
class HandOver:
    title: Line
    tool: str
    idempotency_key: Key
    input: Bulk = Factory(dict)
    private: bool = False
    confirmation: Line | None = None
    scope: Name | None = None


@define
class Call:
    """An admitted call, for as long as its caller is there."""

    task_id: str
    writes: bool
    key: str | None = None
    deduplicated: bool = False
    joined: bool = False  # to an earlier keyless write whose answer never arrived
    answered: bool = False


class ListedTool(Governance):
    """With all else that the upstream says of the tool."""

    name: str
    inputSchema: JsonObject


class AdmittedTask(TypedDict):
    taskId: str
    deduplicated: bool


class DeliveryView(TypedDict):
    evidenceId: str
    sha256: str
    sanitized: bool
    result: Raw


class CallResult(AdmittedTask, DeliveryView):
    pass


@frozen
class Delivery:
    evidence_id: str
    sha256: str
    sanitized: bool
    result: bytes

    def to_json(self) -> DeliveryView:
        return {
            "evidenceId": self.evidence_id,
            "sha256": self.sha256,
            "sanitized": self.sanitized,
            "result": Raw(self.result),
        }


async def list_tools(context: Context, request: InScope) -> Listing[Annotated[JsonObject, ListedTool]]:
    return _listing(context.db, context.caller, request.scope)


async def call_tool(context: Context, request: ToolCall) -> CallResult:
    call = await start(
        context, request.name, request.arguments, request.idempotency_key, request.confirmation, request.scope
    )
    async with attending(context, call):
        delivery = await answer(context, call, await wait(context, call.task_id, request.wait_ms))
    return {"taskId": call.task_id, **delivery.to_json(), "deduplicated": call.deduplicated}


async def hand_over(context: Context, request: HandOver) -> AdmittedTask:
    tool = catalog.callable_tool(context.db, context.caller, request.scope, request.tool)
    blob, args_digest = await checked(context, tool, request.input)
    content = jsontext.digest([request.title, tool.name, args_digest, request.private])
    attempt = context.attempt or Attempt(
        context.caller.id, tool.provider.scope_id, "submit", request.idempotency_key, content
    )
    admitted = await _admit(
        context,
        Submission(
            tool=tool,
            arguments=blob,
            args_digest=args_digest,
            attempt=attempt,
            keyless=isinstance(attempt, ControlAttempt) and attempt.keyless,
            confirmation=request.confirmation,
            flow=Flow.EXECUTION,
            title=request.title,
            private=request.private,
        ),
    )
    return {"taskId": admitted.task_id, "deduplicated": admitted.deduplicated}


async def start(
    context: Context,
    name: str,
    given: Bulk,
    key: str | None,
    confirmation: str | None,
    scope: str | None = None,
) -> Call:
    """Admit a direct call. From here on it runs, whatever becomes of its caller."""
    tool = catalog.callable_tool(context.db, context.caller, scope, name)
    blob, args_digest = await checked(context, tool, given)
    used_key = key or f"hub-{context.hub.clock():x}-{secrets.token_hex(8)}"
    attempt = Attempt(context.caller.id, tool.provider.scope_id, f"call {tool.name}", used_key, args_digest)
    admitted = await _admit(
        context,
        Submission(
            tool=tool,
            arguments=blob,
            args_digest=args_digest,
            attempt=attempt,
            keyless=key is None,
            confirmation=confirmation,
            flow=Flow.TOOL_CALL,
            title=tool.name,
            private=True,
        ),
    )
    return Call(admitted.task_id, tool.writes, used_key, admitted.deduplicated, admitted.joined)


@asynccontextmanager
async def attending(context: Context, call: Call) -> AsyncIterator[None]:
    """Record whether a write's caller got its answer, which decides what a keyless repeat does.

    A door that can tell when its reply has gone out sends it inside this block.
    """
    try:
        yield
    except HubError:
        raise
    except BaseException:
        call.answered = False
        raise
    finally:
        if call.writes:
            with suppress(Aborted):  # unrecorded, the next start takes it that the caller left
                rule = admission.caller_answered if call.answered else admission.caller_left
                await context.hub.writer.submit(rule, call.task_id)


async def wait(context: Context, task_id: str, wait_ms: int | None, until: Collection[str] = ENDED) -> Task:
    """The task, once it is in one of those phases or the time is up, if the caller may still read it."""
    if wait_ms is None and context.caller.run:  # it has no tool with which to come back for the answer
        wait_ms = HOUR
    task = await watch(context.hub, task_id, wait_ms, until)
    records.require_readable(context.db, context.current_caller(), task)
    return task


async def watch(hub: Hub, task_id: str, wait_ms: int | None, until: Collection[str] = ENDED) -> Task:
    """Giving up cancels nothing."""
    with trio.move_on_after(hub.settings.call_wait_seconds if wait_ms is None else wait_ms / 1000):
        while records.phase_of(hub.db, task_id) not in until:
            await hub.stops.until_woken(task_id)
    return records.get(hub.db, task_id)


async def answer(context: Context, call: Call, task: Task) -> Delivery:
    """The task's result, or the error that says why there is none."""
    if task.evidence_id is None:
        call.answered = task.phase in SETTLED
        raise _without_result(task).with_details(taskId=task.id, phase=task.phase)
    delivery = await delivery_of(context, task, task.evidence_id)
    call.answered = True
    return delivery


async def delivery_of(context: Context, task: Task, evidence_id: str) -> Delivery:
    try:
        blob, sanitized = evidence.content(context.db, evidence_id)
        return Delivery(evidence_id, blob.sha256, sanitized, await context.read(blob))
    except HubError as error:
        raise error.with_details(taskId=task.id) from None


def _without_result(task: Task) -> HubError:
    if task.phase not in ENDED:
        message = (
            f"Task {task.id} is still {task.phase}. It was not cancelled and goes on: ask for its result."
        )
        return HubError(Code.UPSTREAM_TIMEOUT, message, remoteStoppingVerified=False)
    if task.error:
        return HubError.from_json(jsontext.decode(task.error))
    return HubError(Code.STATE_CONFLICT, f"Task {task.id} is {task.phase}, and has no tool result.")


@cached(*catalog.TABLES, keep=32)
def _listing(db: Reader, caller: Caller, scope: str | None) -> Listing[JsonObject]:
    tools = catalog.visible(db, caller, scope)
    return Listing.of([{**tool.definition, "name": tool.name, **tool.governance} for tool in tools])


async def checked(context: Context, tool: Tool, given: Bulk) -> tuple[Blob, str]:
    """Arguments that fit the tool's schema, ready to be stored, and their canonical digest."""
    hub, text = context.hub, jsontext.encode(given)
    limits = hub.settings.max_arguments_bytes, hub.settings.max_json_depth
    return await hub.parsers.work_on(len(text), arguments.prepare, hub.db.folder, tool, text, *limits)


def _pace(context: Context, scope_id: str) -> None:
    hub = context.hub
    if per_minute := policy.of(hub.db, scope_id).calls_per_minute:
        hub.call_rates.take((scope_id, context.caller.id), Rate(per_minute, MINUTE, "calls"), hub.clock())


async def _admit(context: Context, submission: Submission) -> Admission:
    hub, provider = context.hub, submission.tool.provider
    _pace(context, provider.scope_id)
    queue, lane = hub.queues.of(provider.scope_id), leases.lane_of(provider, context.caller.id)
    dispatch = queue.reserve(lane, provider.revision_id)
    trace = traces.current.get()
    parent = trace.parent if trace else None

    def admit(tx: Transaction) -> Admission | HubError:
        caller = callers.current(tx, context.caller.token_id, tx.now)
        return admission.admit(tx, caller, submission, hub.settings.max_queued_tasks, dispatch, parent)

    order = None
    try:
        admitted = await hub.writer.submit(admit)
        if isinstance(admitted, HubError):
            raise links.with_confirmation(hub.url, admitted)
        order = admitted.order
        if trace:
            trace.task_id = admitted.task_id
        return admitted
    finally:
        if order:
            queue.start(lane, order)
        elif dispatch:
            queue.release(lane)
