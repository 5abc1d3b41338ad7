"""Signing in at an upstream's authorization server from a browser. The result is the provider's credential."""

from collections.abc import Mapping

from actors.credentials.oauth import AuthorizationServer
from hub import links
from hub.oauth import addresses
from hub.oauth.trips import Trip
from hub.operations import credentials
from hub.operations.context import Context
from store.credentials import keeping
from store.errors import Code, HubError
from store.providers.pinned import Provider


async def start(context: Context, name: str, scope_name: str) -> tuple[Trip, str]:
    """The trip, and where it leads."""
    provider = credentials.settable(context, name, scope_name, login=True)
    server = await _server(context, provider)
    if server.authorize_url is None:
        message = f"{provider.name} offers no sign-in by browser. Run `hub credential login {provider.name}`."
        raise HubError(Code.INVALID_PROFILE, message)
    trip = Trip(context.hub.clock(), {"provider": provider.id, "profile": provider.profile_digest})
    client_id, asked = server.profile.oauth_client_id or "", server.scope | server.resource
    return trip, trip.address(server.authorize_url, client_id, _callback(context), asked)


async def finish(context: Context, trip: Trip, returned: Mapping[str, str]) -> keeping.CredentialView:
    provider = credentials.settable(context, trip.notes["provider"], None, login=True)
    if provider.profile_digest != trip.notes["profile"]:  # the code must not go to another server
        raise HubError(Code.STATE_CONFLICT, f"{provider.name} has changed meanwhile. Connect it again.")
    server = await _server(context, provider)
    token = await server.grant(trip.grant(returned, server.profile.oauth_issuer, _callback(context)))
    return await context.write(keeping.put, context.hub.vault, provider, token.to_secret())


async def _server(context: Context, provider: Provider) -> AuthorizationServer:
    return await AuthorizationServer.of(
        context.hub.profiles.approved(provider.profile_digest), context.hub.clock
    )


def _callback(context: Context) -> str:
    return context.hub.url + links.ROOT + addresses.UPSTREAM_CALLBACK
