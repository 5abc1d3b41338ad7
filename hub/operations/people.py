"""People, their roles, scopes and scope policy."""

from typing import Annotated

from attrs import frozen

from actors.upstream import patterns
from hub import links
from hub.operations.context import Context, InScope
from hub.operations.replies import replayed
from store.assets import administration
from store.assets.administration import (
    CreatedScope,
    PersonView,
    RoleProposal,
    ScopeProposal,
    ScopeView,
)
from store.assets.changes import Proposal
from store.errors import Code, HubError
from store.identity import accounts, invitations, policy
from store.identity.accounts import AccountStanding
from store.identity.roles import Action, Role
from store.jsontext import JsonObject
from store.shapes import Name


@frozen
class Named:
    username: Name
    scope: Name | None = None


@frozen
class WithRole:
    username: Name
    role: Role = Role.MEMBER
    scope: Name | None = None


@frozen
class NewScope:
    name: Name
    administrator: Name | None = None
    scope: Name | None = None


@frozen
class PolicyChange:
    policy: JsonObject
    scope: Name | None = None


class Invitation(RoleProposal):
    """It is shown once: a repeat under the same key gives only the proposal."""

    invitation: str
    link: str


async def invite(context: Context, request: WithRole) -> Invitation | RoleProposal:
    if not context.hub.settings.password_login:  # the account would take the name, and could never be used
        message = "This hub takes no invitations. Have them use single sign-on, and then grant them a role."
        raise HubError(Code.FORBIDDEN_ACTION, message)
    invitation = invitations.mint()
    reply = await context.write(
        administration.invite, request.scope, request.username, request.role, invitation
    )
    if replayed(reply):
        return reply
    return {**reply, "invitation": invitation, "link": links.invitation(context.hub.url, invitation)}


async def list_people(context: Context, request: InScope) -> list[PersonView]:
    return administration.known_people(context.db, context.caller, request.scope)


async def suspend(context: Context, request: Named) -> AccountStanding:
    return await context.write(accounts.suspend, request.username)


async def resume(context: Context, request: Named) -> AccountStanding:
    return await context.write(accounts.resume, request.username)


async def grant_role(context: Context, request: WithRole) -> RoleProposal:
    return await context.write(administration.set_role, request.scope, request.username, request.role)


async def revoke_role(context: Context, request: Named) -> RoleProposal:
    return await context.write(administration.set_role, request.scope, request.username, None)


async def create_scope(context: Context, request: NewScope) -> ScopeProposal | CreatedScope:
    return await context.write(administration.create_scope, request.name, request.administrator)


async def list_scopes(context: Context, _: InScope) -> list[ScopeView]:
    return administration.known_scopes(context.db, context.caller)


async def show_policy(context: Context, request: InScope) -> Annotated[JsonObject, policy.Policy]:
    return policy.of(context.db, context.caller.scope(request.scope, Action.READ).id).to_json()


async def change_policy(context: Context, request: PolicyChange) -> Proposal:
    scope = context.caller.scope(request.scope, Action.MANAGE)
    for pattern in policy.of(context.db, scope.id).changed(request.policy).mask_patterns:
        patterns.compiled(pattern)
    return await context.write(administration.set_policy, request.scope, request.policy)
