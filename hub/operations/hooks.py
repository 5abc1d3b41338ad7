"""Trying a handler, proposing it as a hook, and listing hooks."""

from typing import Annotated, Literal, NotRequired, TypeAlias, TypedDict

from attrs import Factory, frozen
from msgspec import Meta

from actors import bodies
from actors.handlers import Block, Handler
from hub.operations.context import Context, InScope
from store import jsontext, shapes
from store.assets.records import Item
from store.errors import Code, HubError
from store.hooks import inventory, manifests, points
from store.hooks.inventory import HookProposal, HookView
from store.hooks.manifests import Language, Order, ToolPatterns
from store.hooks.points import Point
from store.identity.roles import Action
from store.jsontext import JsonObject
from store.shapes import Name

HandlerText: TypeAlias = Annotated[str, Meta(min_length=1)]

_SAMPLE_BINDING: JsonObject = {
    "method": "sample.tool",
    "resource": {
        "name": "sample",
        "revisionId": "rev_sample",
        "allowedTestHosts": [],
        "hostCommandPolicies": {},
    },
    "source": None,
    "inputRevision": "inr_sample",
}


@frozen
class NewHook:
    name: Name
    event: Point
    language: Language
    source: HandlerText
    tools: ToolPatterns = ()
    order: Order = 100
    scope: Name | None = None


@frozen
class Trial:
    event: Point
    language: Language
    source: HandlerText
    subject: JsonObject
    binding: JsonObject = Factory(dict)  # fields that replace the sample's
    scope: Name | None = None


async def add_hook(context: Context, request: NewHook) -> HookProposal:
    context.caller.scope(request.scope, Action.PROPOSE)
    return await context.write(inventory.propose, request.scope, await prepare(context, request))


async def prepare(context: Context, hook: NewHook) -> Item:
    """One that cannot be loaded is refused: approved, it would stop every call until a second decision."""
    handler = _handler(hook)
    await context.hub.guard.require_loadable(handler)
    code = await bodies.prepare(context.db.folder, handler.source)
    return manifests.item(hook.name, hook.event, hook.order, hook.tools, hook.language, code)


async def list_hooks(context: Context, request: InScope) -> list[HookView]:
    return inventory.listed(context.db, context.caller, request.scope)


class TrialVerdict(TypedDict):
    decision: Literal["pass", "block"]
    code: NotRequired[str]
    facts: NotRequired[JsonObject]


async def try_handler(context: Context, request: Trial) -> TrialVerdict:
    """The verdict on a sample, in the sandbox that the hook would run in. Nothing is stored."""
    context.caller.scope(request.scope, Action.PROPOSE)
    point = request.event
    subject = request.subject if point.verifies else {"operationId": "op_sample"} | request.subject
    shapes.parse(points.SUBJECTS[point], subject)
    if unknown := sorted(request.binding.keys() - _SAMPLE_BINDING):
        raise HubError(Code.INVALID_PAYLOAD, f"A binding has no field {unknown[0][:60]!r}.")
    event = {"event": point.value, "binding": _SAMPLE_BINDING | request.binding, "subject": subject}
    said = await context.hub.guard.try_out(_handler(request), event)
    if isinstance(said, Block):
        return {"decision": "block", "code": said.code, "facts": said.facts}
    return {"decision": "pass"}


def _handler(request: NewHook | Trial) -> Handler:
    source = request.source.encode()
    return Handler(request.language, source, jsontext.sha256(source))
