"""Registering an upstream server."""

from typing import Annotated

import trio
from actors.upstream.discovery import discover
from attrs import Factory, field, frozen
from msgspec import Meta

from actors.executor import Target
from hub.operations.context import Context, InScope
from store import credentials
from store.assets import inventory
from store.database import Transaction
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import Scope
from store.ids import new_id
from store.jsontext import JsonObject
from store.profiles import Profile
from store.providers import pinned, registration
from store.providers.declaration import Declaration
from store.shapes import Name

Secret = Annotated[str, Meta(pattern=r"^[^\x00]{1,16384}\Z", description="1 to 16,384 characters")]


@frozen
class NewProvider:
    name: Name
    profile: Name
    credential: Secret | None = field(default=None, repr=False)
    declaration: Declaration = Factory(Declaration)
    scope: Name | None = None


async def register(context: Context, request: NewProvider) -> JsonObject:
    """Ask the server for its tools, and propose it with exactly those."""
    hub = context.hub
    scope = context.caller.scope(request.scope, Action.PROPOSE)
    profile = await _usable_profile(context, scope, request.profile)
    credential_id, secret = _credential(context, scope, profile, request)
    target = Target(
        new_id("dsc", hub.clock()), profile, context.caller.id, secret, request.declaration.allow_plain_http
    )
    try:
        tools = await discover(hub.executor, target)
    finally:
        hub.executor.retire(target.provider_id)
    item = registration.item(request.name, profile, request.declaration, credential_id, tools)

    def propose(tx: Transaction, caller: Caller) -> JsonObject:
        if credential_id and request.credential:
            credentials.keep(tx, caller, hub.vault, credential_id, request.credential)
        return registration.propose(tx, caller, scope, item)

    return await context.write(propose)


async def list_providers(context: Context, request: InScope) -> list[JsonObject]:
    return inventory.listed(context.db, context.caller, request.scope, pinned.KIND)


async def _usable_profile(context: Context, scope: Scope, name: str) -> Profile:
    try:
        profile = await trio.to_thread.run_sync(context.hub.profiles.keep, name)
    except HubError:
        if context.caller.may(Action.MANAGE, scope.id):
            raise
        raise registration.forbidden(name, scope) from None
    registration.require_usable(profile, scope)
    return profile


def _credential(
    context: Context, scope: Scope, profile: Profile, request: NewProvider
) -> tuple[str | None, str | None]:
    """The id and the secret. A new revision keeps the old one's only for the same profile."""
    if request.credential:
        context.caller.require(Action.MANAGE_OWN)
        return new_id("crd", context.hub.clock()), request.credential
    running = registration.approved(context.db, scope, request.name)
    if running and running.credential_id and running.profile == profile.name:
        return running.credential_id, credentials.secret(context.db, context.hub.vault, running.credential_id)
    if profile.wants_credential:
        raise HubError(Code.SOURCE_LOGIN_EXPIRED, f"The profile {profile.name} needs a credential. Give one.")
    return None, None
