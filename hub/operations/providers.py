"""Registering an upstream server, proposing it anew, and seeing how it stands."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated

import trio
from attrs import Factory, field, frozen
from msgspec import Meta

from actors.credentials.supply import Need
from actors.executor import Target
from actors.upstream.discovery import discover, discover_offers
from hub.operations.context import ById, Context, InScope, Reply
from store.assets.changes import Proposal
from store.credentials import keeping, proposals, slots
from store.credentials.proposals import Draft
from store.database import Transaction
from store.errors import Code, HubError
from store.identity import scopes
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import Scope
from store.ids import new_id
from store.jsontext import JsonObject
from store.profiles import Profile
from store.providers import registration, views
from store.providers.declaration import Declaration
from store.providers.views import ProviderDetail, ProviderView
from store.shapes import Line, Name

Secret = Annotated[str, Meta(pattern=r"^[^\x00]{1,16384}\Z", description="1 to 16,384 characters")]


@frozen
class NewProvider:
    name: Name
    profile: Name
    credential: Secret | None = field(default=None, repr=False)
    login: Line | None = None
    declaration: Declaration = Factory(Declaration)
    scope: Name | None = None


@frozen
class Refresh:
    id: str
    credential: Secret | None = field(default=None, repr=False)
    login: Line | None = None
    scope: Name | None = None


async def register(context: Context, request: NewProvider) -> Proposal:
    """Ask the server for its tools, and propose it with exactly those."""
    scope = context.caller.scope(request.scope, Action.PROPOSE)
    draft = Draft(
        scope, request.name, await usable_profile(context, scope, request.profile), request.declaration
    )
    with _given_secret(context, draft, request) as given:
        return await _propose(context, draft, given)


async def refresh(context: Context, request: Refresh) -> Proposal:
    """Propose the profile's file and the server's tools as they are now, under the approved declaration."""
    provider = views.approved(context.db, context.caller, request.id, request.scope)
    if not views.may_see(context.db, context.caller, provider):  # an author sees what they propose
        raise HubError(Code.FORBIDDEN_ACTION, f"Only its readers and administrators refresh {provider.name}.")
    scope = scopes.get(context.db, provider.scope_id).name
    again = NewProvider(
        provider.name, provider.profile, request.credential, request.login, provider.declaration, scope
    )
    return await register(context, again)


async def list_providers(context: Context, request: InScope) -> list[ProviderView]:
    await _catch_up(context)
    return views.listed(context.db, context.current_caller(), request.scope)


async def show_provider(context: Context, request: ById) -> ProviderDetail:
    await _catch_up(context)
    caller = context.current_caller()
    return views.detail(context.db, caller, views.readable(context.db, caller, request.id, request.scope))


async def usable_profile(context: Context, scope: Scope, name: str) -> Profile:
    """Only an administrator learns whether a profile that cannot be used is absent, faulty or another's."""
    try:
        profile = await trio.to_thread.run_sync(context.hub.profiles.read, name)
    except HubError:
        if context.caller.may(Action.MANAGE, scope.id):
            raise
        raise registration.forbidden(name, scope) from None
    if not registration.is_usable(profile, scope):
        raise registration.forbidden(name, scope)
    return profile


async def _catch_up(context: Context) -> None:
    """An administrator sees an edit to a profile at once."""
    if any(context.caller.may(Action.MANAGE, scope_id) for scope_id in context.caller.grants):
        await context.hub.drift.read_profiles()


def _given_secret(context: Context, draft: Draft, request: NewProvider) -> AbstractContextManager[str | None]:
    if request.credential and request.login:
        raise HubError(Code.INVALID_PAYLOAD, "Give a credential or a login, not both.")
    if request.credential or request.login:
        context.caller.require(Action.MANAGE_OWN)
        keeping.require_source(draft.name, draft.declaration.credential, login=request.login is not None)
    if request.login:
        return context.hub.logins.redeeming(context.caller.id, request.login, draft.profile)
    return nullcontext(request.credential)


async def _propose(context: Context, draft: Draft, given: str | None) -> Proposal:
    hub, rule = context.hub, draft.declaration.credential
    credential_id = proposals.credential_id(hub.db, context.caller, hub.vault, draft, given, hub.clock())
    item = registration.item(
        hub.db, draft, credential_id, await provided_by(context, draft, credential_id, given)
    )

    def propose(tx: Transaction, caller: Caller) -> Proposal:
        proposal = registration.propose(tx, caller, draft, item)
        if credential_id and given:
            provider_id, slot = proposal["assets"][0]["id"], slots.slot_of(credential_id, rule, caller.id)
            # An administrator may meanwhile have rotated or removed the secret that this one repeats.
            if rule.personal or slots.is_unused(tx, provider_id, slot):
                slots.fill(tx, caller, hub.vault, provider_id, slot, given)
        return proposal

    return await write_pinning(context, propose, [draft])


async def write_pinning(
    context: Context, rule: Callable[[Transaction, Caller], Reply], drafts: Iterable[Draft]
) -> Reply:
    """The profiles' copies must be on disk before the commit, and a refusal must leave none."""
    await context.hub.writer.submit(lambda tx: registration.rehearse(tx, lambda: rule(tx, context.caller)))
    for draft in drafts:
        await trio.to_thread.run_sync(context.hub.profiles.keep_copy, draft.profile)
    return await context.write(rule)


async def provided_by(
    context: Context, draft: Draft, credential_id: str | None, given: str | None
) -> JsonObject:
    hub, caller, secret = context.hub, context.caller, None
    if credential_id:
        need = Need(
            draft.scope.id, draft.name, draft.profile, draft.declaration.credential, credential_id, caller.id
        )
        secret = await (hub.credentials.try_out(need, given) if given else hub.credentials.secret(need))
    plain_http = proposals.may_try_plain_http(hub.db, caller, draft, given)
    target = Target(new_id("dsc", hub.clock()), draft.profile, caller.id, secret, plain_http)
    try:
        return {"tools": await discover(hub.executor, target)} | await discover_offers(hub.executor, target)
    finally:
        hub.executor.retire(target.provider_id)
