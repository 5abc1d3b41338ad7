"""Asking for a run, trying a draft, and the steps of a run as a remote worker takes them."""

from typing import Annotated, TypedDict

import trio
from attrs import Factory, evolve, frozen

from actors import bodies
from hub.harness.items import RevisionContent
from hub.operations import calls, imports, workers
from hub.operations.calls import AdmittedTask
from hub.operations.context import ById, Context
from hub.operations.workers import Acknowledgement, Fence, Leased
from store import blobs, jsontext
from store.assets import inventory
from store.assets.records import Item
from store.blobs import Blob
from store.database import Transaction
from store.errors import Code, HubError, not_found
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import Scope
from store.jsontext import Bulk, Json, JsonObject
from store.receipts import Attempt
from store.runs import admission, records, trials
from store.runs.admission import Plan
from store.runs.orders import RunOrder
from store.runs.records import HarnessVersion
from store.runs.steps import Step
from store.shapes import Key, Line, Name
from store.tasks import arguments, leases


@frozen(kw_only=True)
class _Request:
    idempotency_key: Key
    title: Line | None = None
    input: Bulk = Factory(dict)
    tools: tuple[Line, ...] = ()
    runner: Name | None = None
    worker: Name | None = None
    private: bool = False
    scope: Name | None = None


@frozen(kw_only=True)
class SkillRun(_Request):
    skill: Line


@frozen(kw_only=True)
class Trial(_Request):
    harness: Name
    files: list[Json]  # as in an import


@frozen(kw_only=True)
class Work(_Request):
    title: Line
    tool: str | None = None
    skill: Line | None = None
    confirmation: Line | None = None


@frozen
class Note:
    fence: Fence
    step: Step


async def submit(context: Context, request: Work) -> AdmittedTask:
    """Hand over a tool call, or a run."""
    if request.skill and not (request.tool or request.confirmation):
        return await _admit(context, request, context.caller.scope(request.scope, Action.RUN), request.skill)
    if request.tool is None or request.skill or request.tools or request.runner or request.worker:
        message = (
            "Name a tool or a skill. A skill takes no confirmation, and a tool no runner, worker or tools."
        )
        raise HubError(Code.INVALID_PAYLOAD, message)
    call = calls.HandOver(
        title=request.title,
        tool=request.tool,
        idempotency_key=request.idempotency_key,
        input=request.input,
        private=request.private,
        confirmation=request.confirmation,
        scope=request.scope,
    )
    return await calls.hand_over(context, call)


async def run_skill(context: Context, request: SkillRun) -> AdmittedTask:
    return await _admit(context, request, context.caller.scope(request.scope, Action.RUN), request.skill)


async def try_draft(context: Context, request: Trial) -> AdmittedTask:
    scope = context.caller.scope(request.scope, Action.PROPOSE)
    upload = imports.Upload(request.harness, request.files)
    batch = await trio.to_thread.run_sync(imports.prepare, context, scope, upload)
    if len(batch.items) != 1 or batch.items[0].kind not in records.TRIED:
        raise HubError(
            Code.INVALID_PAYLOAD, "A trial takes the files of exactly one skill, agent or command."
        )
    return await _admit(context, request, scope, batch.items[0])


class Compatibility(TypedDict):
    knownCompatible: list[HarnessVersion]


async def compatibility(context: Context, request: ById) -> Compatibility:
    asset = inventory.readable(context.db, context.caller, request.id)
    return {"knownCompatible": trials.known_compatible(context.db, asset.revision_id or "")}


class RunBrief(TypedDict):
    skill: RevisionContent
    input: str


async def brief(context: Context, request: Leased) -> Annotated[JsonObject, RunBrief]:
    order = _order(context, request.fence)
    leases.live(context.db, order.fence, context.hub.clock())
    return await context.hub.desk.runs.brief(order)


class RunToken(TypedDict):
    token: str


async def start(context: Context, request: Leased) -> RunToken:
    return {"token": await context.hub.desk.runs.start(_order(context, request.fence))}


async def note(context: Context, request: Note) -> Acknowledgement:
    await context.hub.desk.runs.note(_order(context, request.fence), request.step)
    return {}


async def _admit(context: Context, request: _Request, scope: Scope, skill: str | Item) -> AdmittedTask:
    """`skill` is an approved one's name, or a draft."""
    stated, given = await _input(context, request.input)
    subject = skill if isinstance(skill, str) else skill.sha256
    digest = await context.hub.parsers.digest(
        [
            subject,
            request.title,
            request.input,
            request.tools,
            request.runner,
            request.worker,
            request.private,
        ]
    )
    attempt = context.attempt or Attempt(context.caller.id, scope.id, "run", request.idempotency_key, digest)

    def admit(tx: Transaction, caller: Caller) -> AdmittedTask:
        if isinstance(skill, str):
            asset, draft = admission.skill_named(tx, scope.id, skill), None
        else:
            asset, draft = trials.keep_draft(tx, caller, scope, skill)
        title = request.title or f"{'Trial' if draft else 'Run'} of {asset.name}"
        plan = Plan(
            caller.id,
            asset,
            tools=request.tools,
            runner=request.runner,
            worker=request.worker,
            private=request.private,
            draft=draft,
            input=stated,
        )
        limit = context.hub.settings.max_queued_tasks
        return {"taskId": admission.admit(tx, plan, title, given, limit, caller).id, "deduplicated": False}

    return await evolve(context, attempt=attempt).write(admit)


async def _input(context: Context, given: Bulk) -> tuple[JsonObject, Blob]:
    """What is stored is an encoding of what is checked, so a run cannot read a repeated key another way."""
    settings = context.hub.settings
    text = arguments.within_limit(jsontext.encode(given), settings.max_arguments_bytes)

    def prepare() -> tuple[JsonObject, Blob]:
        parsed = jsontext.decode(text, settings.max_json_depth)
        encoded = arguments.within_limit(jsontext.encode(parsed), settings.max_arguments_bytes)
        return parsed, blobs.prepare(context.db.folder, encoded)

    return await bodies.work_on(len(text), prepare)


def _order(context: Context, fence: int) -> RunOrder:
    if isinstance(order := workers.held_order(context, fence), RunOrder):
        return order
    raise not_found("such run")
