"""Signing in and out, and tokens for agents."""

from typing import Annotated, TypedDict

from attrs import field, frozen
from msgspec import Meta

from hub.operations.context import ById, Context, InScope, Visitor
from hub.operations.replies import replayed
from hub.services import Hub
from store.errors import Code, HubError
from store.identity import accounts, callers, invitations, people, scopes, tokens
from store.identity.accounts import AccountName
from store.identity.callers import Caller
from store.identity.people import Password
from store.identity.roles import Action, Role, TokenKind
from store.identity.tokens import IssuedToken, RevokedToken, SignedOut, TokenView
from store.ids import HOUR, Timestamp, rfc3339
from store.shapes import Key, Line, Name

RESCUE_LIFE = HOUR  # with password login off, how long a password works that the host's operator has set


@frozen
class NoFields:
    pass


@frozen
class Login:
    username: Line
    password: str = field(repr=False)
    tenant: Line = people.FIRST_TENANT


@frozen
class NewToken:
    name: Line
    days: Annotated[int, Meta(ge=1, le=3650)] = 90
    scope: Name | None = None


@frozen
class Acceptance:
    invitation: Line = field(repr=False)
    password: Password = field(repr=False)


@frozen
class Renewal:
    idempotency_key: Key | None = None  # not used: a repeat needs a token too, and none is stored
    scope: Name | None = None


@frozen
class PasswordChange:
    password: str = field(repr=False)
    new_password: Password = field(repr=False)
    scope: Name | None = None


class WaysIn(TypedDict):
    password: bool
    singleSignOn: bool


class Identity(TypedDict):
    username: str
    tokenKind: TokenKind
    expiresAt: Timestamp | None
    roles: dict[str, Role]  # by scope


class Session(Identity):
    token: str


class TenantSession(Session):
    tenant: str


async def ways_in(visitor: Visitor, _: NoFields) -> WaysIn:
    settings = visitor.hub.settings
    return {"password": settings.password_login, "singleSignOn": settings.oidc_issuer is not None}


async def login(visitor: Visitor, request: Login) -> Session:
    hub, address = visitor.hub, visitor.address
    account = people.account(hub.db, request.tenant, request.username)
    if account and not hub.settings.password_login and hub.clock() > (account.reset_at or 0) + RESCUE_LIFE:
        account = None
    name = f"{request.tenant}/{request.username}"
    if not await hub.passwords.matches(name, account, request.password, address) or account is None:
        await hub.writer.submit(accounts.note_failure, request.tenant, request.username, address)
        raise accounts.wrong_password() if hub.settings.password_login else _passwords_are_off()
    token = tokens.mint(TokenKind.SESSION)
    await hub.writer.submit(accounts.sign_in, account, token, address)
    return opened(hub, token)


async def accept_invitation(visitor: Visitor, request: Acceptance) -> TenantSession:
    """Set the new person's password, and sign them in."""
    hub, token = visitor.hub, tokens.mint(TokenKind.SESSION)
    if not hub.settings.password_login:
        raise _passwords_are_off()
    invitations.invited(hub.db, request.invitation, hub.clock())  # so that a stranger costs no hash
    password_hash = await hub.passwords.hash(request.password)
    tenant = await hub.writer.submit(invitations.accept, request.invitation, password_hash, token)
    return {**opened(hub, token), "tenant": tenant}


async def renew(context: Context, _: Renewal) -> Session:
    token = tokens.mint(TokenKind.SESSION)
    await context.write(tokens.renew, token)
    return opened(context.hub, token)


async def change_password(context: Context, request: PasswordChange) -> AccountName:
    caller, passwords = context.caller, context.hub.passwords
    caller.require(Action.MANAGE_OWN)
    tenant = scopes.root_of(context.db, caller.tenant_id).tenant
    account = people.account(context.db, tenant, caller.name)
    if (
        not await passwords.matches(f"{tenant}/{caller.name}", account, request.password, "")
        or account is None
    ):
        raise HubError(Code.FORBIDDEN_ACTION, "The current password is wrong.")
    return await context.write(accounts.change_password, account, await passwords.hash(request.new_password))


async def logout(context: Context, _: InScope) -> SignedOut:
    return await context.write(tokens.end_session)


async def whoami(context: Context, _: InScope) -> Identity:
    return _identity(context.caller)


async def create_token(context: Context, request: NewToken) -> IssuedToken:
    token = tokens.mint(TokenKind.AGENT)
    reply = await context.write(tokens.create_for_agent, token, request.scope, request.name, request.days)
    return reply if replayed(reply) else reply | {"token": token}


async def list_tokens(context: Context, request: InScope) -> list[TokenView]:
    return tokens.of_agents(context.db, context.caller, request.scope)


async def revoke_token(context: Context, request: ById) -> RevokedToken:
    return await context.write(tokens.revoke, request.id)


def opened(hub: Hub, token: str) -> Session:
    return {"token": token, **_identity(callers.authenticate(hub.db, token, hub.clock()))}


def _passwords_are_off() -> HubError:
    message = "This hub takes single sign-on, and only such passwords as its operator has just reset."
    return HubError(Code.UNAUTHENTICATED, message)


def _identity(caller: Caller) -> Identity:
    return {
        "username": caller.name,
        "tokenKind": caller.token_kind,
        "expiresAt": rfc3339(caller.expires_at),
        "roles": {grant.scope.name: grant.role for grant in caller.grants.values()},
    }
