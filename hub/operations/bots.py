"""Adding and activating bots, reading their runs, and taking in their webhooks' events."""

from typing import Annotated, TypeAlias

import trio
from attrs import Factory, frozen
from msgspec import Meta

from actors import bodies
from actors.allowances import Rate
from hub.operations.context import ById, Context, InScope
from hub.operations.providers import usable_profile
from hub.operations.replies import replayed
from hub.services import Hub
from store.assets.changes import Proposal
from store.bots import channels, inventory, webhooks
from store.bots.inventory import BotRunView, BotView
from store.bots.records import Channel, Work
from store.bots.triggers import Trigger
from store.bots.webhooks import ReceivedEvent, WebhookSecret
from store.errors import Code, HubError
from store.identity.roles import Action
from store.identity.scopes import Scope
from store.ids import MINUTE
from store.jsontext import Json, JsonObject
from store.profiles import WEBHOOK
from store.shapes import Line, Name, PageSize

ToolNames: TypeAlias = Annotated[tuple[Line, ...], Meta(max_length=200)]

_EVENT_RATE = Rate(120, MINUTE, "events for this bot")


@frozen
class NewBot:
    name: Name
    skill: Line
    trigger: Trigger
    input: JsonObject = Factory(dict)
    tools: ToolNames = ()
    confirmed: ToolNames = ()
    runner: Name | None = None
    worker: Name | None = None
    private: bool = False
    webhooks: Annotated[tuple[Name, ...], Meta(max_length=5)] = ()  # the names of profiles
    scope: Name | None = None


@frozen
class RunsPage:
    id: str
    before: str | None = None
    limit: PageSize = 20
    scope: Name | None = None


@frozen
class PostedEvent:
    id: str
    external_id: Line
    payload: Json = None


async def add_bot(context: Context, request: NewBot) -> Proposal:
    scope = context.caller.scope(request.scope, Action.PROPOSE)
    if "trigger" in request.input:
        raise HubError(Code.INVALID_PAYLOAD, "The hub fills in the input's `trigger`. Use another name.")
    outgoing = [await _webhook(context, scope, name) for name in dict.fromkeys(request.webhooks)]
    work = Work(
        skill=request.skill,
        channels=(Channel(channels.EVENTS), *outgoing),
        input=request.input,
        tools=request.tools,
        confirmed=request.confirmed,
        runner=request.runner,
        worker=request.worker,
        private=request.private,
    )
    return await context.write(inventory.propose, request.scope, request.name, request.trigger, work)


async def list_bots(context: Context, request: InScope) -> list[BotView]:
    return await bodies.query_in_thread(context.db.folder, inventory.listed, context.caller, request.scope)


async def activate(context: Context, request: ById) -> BotView:
    return await context.write(inventory.activate, request.id)


async def list_runs(context: Context, request: RunsPage) -> list[BotRunView]:
    return inventory.runs(context.db, context.caller, request.id, request.before, request.limit)


async def renew_secret(context: Context, request: ById) -> WebhookSecret:
    secret = webhooks.mint()
    reply = await context.write(webhooks.set_secret, request.id, secret)
    url = f"{context.hub.url}/v1/bots/{request.id}/events"
    return reply if replayed(reply) else reply | {"url": url, "token": secret}


async def receive(hub: Hub, secret: str, event: PostedEvent) -> ReceivedEvent:
    """A wrong secret is refused before it can use up the bot's allowance or the writer's time."""
    webhooks.authenticate(hub.db, event.id, secret)
    hub.call_rates.take(event.id, _EVENT_RATE, hub.clock())
    return await hub.writer.submit(webhooks.receive, event.id, secret, event.external_id, event.payload)


async def _webhook(context: Context, scope: Scope, name: str) -> Channel:
    profile = await usable_profile(context, scope, name)
    if profile.transport != WEBHOOK:
        raise HubError(Code.INVALID_PROFILE, f"Profile {name!r} has no signing_key, so it is not a webhook.")
    await trio.to_thread.run_sync(context.hub.profiles.keep_copy, profile)
    return Channel(WEBHOOK, profile.name, profile.digest)
