"""Setting, renewing and removing providers' credentials. No operation gives one back."""

import trio
from attrs import field, frozen

from actors.credentials.logins import LoginView
from hub.operations.calls import WaitMs
from hub.operations.context import ById, Context, InScope
from hub.operations.providers import Secret, usable_profile
from store.credentials import keeping, signing
from store.credentials.keeping import CredentialView
from store.credentials.signing import SigningKey
from store.identity.roles import Action
from store.providers import views
from store.providers.pinned import Provider
from store.shapes import Name


@frozen
class NewCredential:
    id: str
    credential: Secret = field(repr=False)
    scope: Name | None = None


@frozen
class ProfileLogin:
    profile: Name
    scope: Name | None = None


@frozen
class LoginWait:
    id: str
    wait_ms: WaitMs = 0
    scope: Name | None = None


async def list_credentials(context: Context, request: InScope) -> list[CredentialView]:
    return keeping.listed(context.db, context.caller, context.hub.vault, request.scope)


async def set_credential(context: Context, request: NewCredential) -> CredentialView:
    provider = settable(context, request.id, request.scope, login=False)
    return await context.write(keeping.put, context.hub.vault, provider, request.credential)


async def remove_credential(context: Context, request: ById) -> CredentialView:
    return await context.write(keeping.remove, context.hub.vault, request.id, request.scope)


async def log_in_to_provider(context: Context, request: ById) -> LoginView:
    """Start a device login whose result becomes the provider's credential, if the caller still may set it then."""
    hub, provider = context.hub, settable(context, request.id, request.scope, login=True)

    async def keep(secret: str) -> None:
        await Context(hub, context.caller).write(keeping.put, hub.vault, provider, secret)

    return (
        await hub.logins.start(context.caller.id, hub.profiles.approved(provider.profile_digest), keep)
    ).view()


async def log_in_to_profile(context: Context, request: ProfileLogin) -> LoginView:
    """Start a device login for a registration to use."""
    context.caller.require(Action.MANAGE_OWN)
    profile = await usable_profile(
        context, context.caller.scope(request.scope, Action.PROPOSE), request.profile
    )
    return (await context.hub.logins.start(context.caller.id, profile, None)).view()


async def show_login(context: Context, request: LoginWait) -> LoginView:
    context.caller.require(Action.MANAGE_OWN)
    login = context.hub.logins.find(context.caller.id, request.id)
    with trio.move_on_after(request.wait_ms / 1000):
        await login.ended.wait()
    return login.view()


async def rotate_signing_key(context: Context, request: InScope) -> SigningKey:
    return await context.write(signing.rotate, context.hub.vault)


def settable(context: Context, name: str, scope_name: str | None, *, login: bool) -> Provider:
    """The provider, if the caller may set its credential, and in that way: by a login or by giving it."""
    provider = views.approved(context.db, context.caller, name, scope_name)
    keeping.writable_slot(context.caller, provider)
    keeping.require_source(provider.name, provider.declaration.credential, login=login)
    return provider
