"""Signing in and out, and tokens for agents."""

from typing import Annotated

import trio
from attrs import field, frozen
from msgspec import Meta

from hub.operations.context import ById, Context, InScope, Visitor
from store.errors import Code, HubError
from store.identity import callers, people, tokens
from store.identity.callers import Caller
from store.identity.roles import TokenKind
from store.ids import rfc3339
from store.jsontext import JsonObject
from store.shapes import Line, Name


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


async def login(visitor: Visitor, request: Login) -> JsonObject:
    hub = visitor.hub
    account = people.account(hub.db, request.tenant, request.username)
    if (
        not await trio.to_thread.run_sync(people.password_matches, account, request.password)
        or account is None
    ):
        raise HubError(Code.UNAUTHENTICATED, "The username or the password is wrong.")
    token = tokens.mint(TokenKind.SESSION)
    await hub.writer.submit(tokens.open_session, token, account.id)
    return {"token": token} | _identity(callers.authenticate(hub.db, token, hub.clock()))


async def logout(context: Context, _: InScope) -> JsonObject:
    return await context.write(tokens.end_session)


async def whoami(context: Context, _: InScope) -> JsonObject:
    return _identity(context.caller)


async def create_token(context: Context, request: NewToken) -> JsonObject:
    token = tokens.mint(TokenKind.AGENT)
    reply = await context.write(tokens.create_for_agent, token, request.scope, request.name, request.days)
    return reply if reply.get("deduplicated") else reply | {"token": token}


async def list_tokens(context: Context, request: InScope) -> list[JsonObject]:
    return tokens.of_agents(context.db, context.caller, request.scope)


async def revoke_token(context: Context, request: ById) -> JsonObject:
    return await context.write(tokens.revoke, request.id)


def _identity(caller: Caller) -> JsonObject:
    return {
        "username": caller.name,
        "tokenKind": caller.token_kind,
        "expiresAt": rfc3339(caller.expires_at),
        "roles": {grant.scope.name: grant.role for grant in caller.grants.values()},
    }
