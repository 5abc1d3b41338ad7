"""Signing a person in at the team's OpenID Connect provider."""

import secrets
from collections.abc import Mapping
from typing import Any

from attrs import field, frozen
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from actors.allowances import Rate
from actors.credentials.oauth_http import Metadata, Remote, basic_authorization
from hub import links
from hub.oauth import addresses
from hub.oauth.trips import Trip
from hub.operations.context import Visitor
from hub.services import Hub
from hub.settings import Settings
from store.errors import Code, HubError
from store.identity import single_sign_on, tokens
from store.identity.roles import TokenKind
from store.identity.single_sign_on import Identity
from store.ids import MINUTE, SECOND
from store.jsontext import JsonObject

_PROVIDER = Remote("The identity provider")
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["Ed25519"]
# Each step makes the hub ask the provider. A whole office may be one address.
_STEPS = Rate(600, 10 * MINUTE, "sign-ins")
_LEEWAY = MINUTE
_MAX_HEADER_BYTES = 8192


@frozen
class _Issued:
    id_token: str = field(repr=False)
    access_token: str | None = field(default=None, repr=False)


async def start(visitor: Visitor, return_to: str, *, fresh: bool) -> tuple[Trip, str]:
    """The trip, and where it leads. With `fresh`, the provider is to ask for the person's credentials again."""
    hub, settings = visitor.hub, visitor.hub.settings
    visitor.spend(_STEPS)
    provider = await _discover(settings)
    again = {"prompt": "login", "max_age": "0"} if fresh else {}
    asked = {"nonce": secrets.token_urlsafe(32), **again}
    trip = Trip(hub.clock(), asked | {"return_to": return_to})
    endpoint, client_id = provider.authorization_endpoint or "", settings.oidc_client_id or ""
    return trip, trip.address(endpoint, client_id, _callback(hub), asked | {"scope": settings.oidc_scope})


async def finish(visitor: Visitor, trip: Trip, returned: Mapping[str, str]) -> str:
    """A session token for whomever the provider vouches for."""
    hub, settings = visitor.hub, visitor.hub.settings
    visitor.spend(_STEPS)
    grant = trip.grant(returned, settings.oidc_issuer, _callback(hub))
    provider = await _discover(settings)
    issued = await _trade(settings, provider, grant)
    keys = await _PROVIDER.get(dict[str, Any], provider.jwks_uri or "")
    claims = _verified(hub, provider, issued, keys, trip)
    token, identity = tokens.mint(TokenKind.SESSION), _identity(claims, settings.oidc_groups_claim)
    await hub.writer.submit(single_sign_on.sign_in, settings.oidc_tenant, identity, token, visitor.address)
    return token


async def _discover(settings: Settings) -> Metadata:
    if settings.oidc_issuer is None:
        raise HubError(
            Code.TARGET_NOT_FOUND, "This hub has no single sign-on. Its operator sets oidc_issuer."
        )
    provider = await _PROVIDER.discover(settings.oidc_issuer, openid=True)
    if not (provider.authorization_endpoint and provider.jwks_uri):
        raise _PROVIDER.failure("names no authorization_endpoint or no jwks_uri")
    return provider


async def _trade(settings: Settings, provider: Metadata, grant: dict[str, str]) -> _Issued:
    client_id, secret, headers = settings.oidc_client_id or "", settings.oidc_client_secret, {}
    if secret and "client_secret_basic" in provider.token_endpoint_auth_methods_supported:
        headers = basic_authorization(client_id, secret)
    else:
        grant = grant | {"client_id": client_id} | ({"client_secret": secret} if secret else {})
    status, reply = await _PROVIDER.request("POST", provider.token_endpoint, grant, headers)
    if isinstance(error := reply.get("error"), str):
        raise _refused(f"refused to finish the sign-in ({error[:40]!r})")
    return _PROVIDER.read(_Issued, status, reply)


def _verified(hub: Hub, provider: Metadata, issued: _Issued, keys: Any, trip: Trip) -> JsonObject:
    registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
    registry.max_header_length = _MAX_HEADER_BYTES
    expected = {
        "client_id": hub.settings.oidc_client_id,
        "nonce": trip.notes["nonce"],
        "access_token": issued.access_token,
    }
    try:
        token = jwt.decode(issued.id_token, KeySet.import_key_set(keys), registry=registry)
        claims = CodeIDToken(token.claims, token.header, {"iss": {"value": provider.issuer}}, expected)
        claims.validate(now=hub.clock() // SECOND, leeway=_LEEWAY // SECOND)
    except (JoseError, ValueError, KeyError) as error:
        raise _refused(f"gave an ID token that cannot be trusted ({error})") from None
    if not (isinstance(claims["sub"], str) and claims["sub"]):
        raise _refused("named nobody")
    proved_at = claims.get("auth_time")
    if "max_age" in trip.notes and proved_at and proved_at * SECOND < trip.started_at - _LEEWAY:
        raise _refused("did not ask for your credentials again, as it was told to")
    return claims


def _identity(claims: JsonObject, groups_claim: str) -> Identity:
    nickname = claims.get("preferred_username") or claims.get("email") or claims.get("name") or claims["sub"]
    groups = claims.get(groups_claim)
    named = [group for group in (groups if isinstance(groups, list) else [groups]) if isinstance(group, str)]
    return Identity(claims["iss"], claims["sub"], str(nickname), tuple(named))


def _callback(hub: Hub) -> str:
    return hub.url + links.ROOT + addresses.SSO_CALLBACK


def _refused(what: str) -> HubError:
    return HubError(
        Code.FORBIDDEN_ACTION, f"{_PROVIDER.title} {what}. Try again, or tell the hub's operator."
    )
