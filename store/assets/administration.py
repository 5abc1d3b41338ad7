"""Creating scopes, and asking for changes to their people and policy."""

from typing import NotRequired, TypedDict

from store import audit
from store.assets import changes, drafts
from store.assets.changes import Proposal
from store.assets.kinds.policy import POLICY
from store.assets.kinds.role import ROLE
from store.assets.records import Item
from store.database import Reader, Transaction
from store.errors import Code, HubError, not_found
from store.identity import invitations, people, policy, scopes
from store.identity.callers import Caller
from store.identity.roles import Action, Role
from store.identity.scopes import Scope
from store.jsontext import JsonObject


class RoleProposal(Proposal):
    decidedIn: str


class CreatedScope(TypedDict):
    name: str


class ScopeProposal(CreatedScope, RoleProposal):
    """A new scope, with the request for its first administrator."""


def create_scope(
    tx: Transaction, caller: Caller, name: str, administrator: str | None
) -> ScopeProposal | CreatedScope:
    """The scope exists at once, and is empty. Its creator gets no role in it."""
    root = caller.require_root()
    if any(scope.name.lower() == name.lower() for scope in scopes.of_tenant(tx, caller.tenant_id)):
        raise HubError(Code.STATE_CONFLICT, f"There is already a scope named {name}.")
    scopes.create(tx, caller.tenant_id, name)
    audit.record(tx, caller, root.id, "scope.create", name)
    if administrator is None:
        return CreatedScope(name=name)
    return {"name": name, **set_role(tx, caller, name, administrator, Role.ADMINISTRATOR)}


class ScopeView(TypedDict):
    name: str
    root: bool
    role: Role | None


def known_scopes(db: Reader, caller: Caller) -> list[ScopeView]:
    """The caller's own. Root administrators also see the others' names."""
    own = caller.scopes(None)
    return [
        {
            "name": scope.name,
            "root": scope.root,
            "role": caller.grants[scope.id].role if scope in own else None,
        }
        for scope in scopes.of_tenant(db, caller.tenant_id)
        if scope in own or caller.manages_root
    ]


class PersonView(TypedDict):
    username: str
    status: str
    roles: dict[str, Role]  # by scope
    subject: NotRequired[str]  # at the identity provider


def known_people(db: Reader, caller: Caller, scope_name: str | None) -> list[PersonView]:
    """Those who share a scope with the caller. Root administrators see everyone's name."""
    shared = {scope.id: scope.name for scope in caller.scopes(scope_name)}
    everyone = scope_name is None and caller.manages_root
    found = []
    for person in people.of_tenant(db, caller.tenant_id):
        roles = {shared[held]: role for held, role in people.roles(db, person.id).items() if held in shared}
        if roles or everyone:
            shown = PersonView(username=person.name, status=person.status, roles=roles)
            found.append(shown | {"subject": person.subject} if person.subject else shown)
    return found


def invite(
    tx: Transaction, caller: Caller, scope_name: str | None, username: str, role: Role, invitation: str
) -> RoleProposal:
    caller.require_root()
    scope = _named(tx, caller, scope_name)
    manifest = {"username": username, "role": role, "invitationId": invitations.keep(tx, invitation)}
    return _request_role(tx, caller, scope, f"Invite {username} as {role} of {scope.name}", manifest)


def set_role(
    tx: Transaction, caller: Caller, scope_name: str | None, username: str, role: Role | None
) -> RoleProposal:
    scope = _named(tx, caller, scope_name)
    person = people.named(tx, caller.tenant_id, username)
    if person is None or person.kind != "person":
        raise not_found("such person")
    title = (
        f"Make {person.name} {role} of {scope.name}" if role else f"Remove {person.name} from {scope.name}"
    )
    return _request_role(tx, caller, scope, title, {"username": person.name, "role": role})


def set_policy(tx: Transaction, caller: Caller, scope_name: str | None, change: JsonObject) -> Proposal:
    scope = caller.scope(scope_name, Action.MANAGE)
    current = policy.of(tx, scope.id)
    if (wanted := current.changed(change)) == current:
        raise HubError(Code.STATE_CONFLICT, f"The policy of {scope.name} already says that.")
    return _request(
        tx, caller, scope, f"Policy of {scope.name}", Item(POLICY.name, scope.name, wanted.to_json())
    )


def _named(db: Reader, caller: Caller, scope_name: str | None) -> Scope:
    """Root administrators may ask about any scope, though only its own administrators decide."""
    if scope_name is not None and caller.manages_root:
        return scopes.named(db, caller.tenant_id, scope_name)
    return caller.scope(scope_name, Action.MANAGE)


def _request_role(
    tx: Transaction, caller: Caller, scope: Scope, title: str, manifest: JsonObject
) -> RoleProposal:
    deciding = scope if people.administrators(tx, scope.id) else scopes.root_of(tx, scope.tenant_id)
    item = Item(ROLE.name, f"{manifest['username']}@{scope.name}".lower(), manifest | {"scope": scope.name})
    return {**_request(tx, caller, deciding, title, item), "decidedIn": deciding.name}


def _request(tx: Transaction, caller: Caller, scope: Scope, title: str, item: Item) -> Proposal:
    asset = drafts.asset_for(tx, caller, scope, item)
    return changes.request(tx, caller, title, [(asset, drafts.keep(tx, caller, asset, item))])
