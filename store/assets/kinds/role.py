"""An approved role is granted, or taken away. With an invitation, it first creates the person."""

from attrs import frozen

from store import shapes
from store.assets.kinds import Kind
from store.assets.records import Asset, Revision
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity import groups, invitations, people, scopes
from store.identity.people import Person
from store.identity.roles import Role
from store.identity.scopes import Scope
from store.jsontext import JsonObject


@frozen
class _Change:
    username: str
    scope: str
    role: Role | None
    invitation_id: str | None = None


def _read(db: Reader, asset: Asset, revision: Revision) -> tuple[_Change, Scope, Person | None]:
    change, tenant_id = shapes.parse(_Change, revision.manifest), scopes.get(db, asset.scope_id).tenant_id
    return change, scopes.named(db, tenant_id, change.scope), people.named(db, tenant_id, change.username)


def _check(tx: Transaction, asset: Asset, revision: Revision) -> None:
    change, scope, person = _read(tx, asset, revision)
    if scope.id != asset.scope_id and people.administrators(tx, scope.id):
        raise HubError(
            Code.STATE_CONFLICT, f"{scope.name} now has administrators, and they decide. Ask again."
        )
    if person is None:
        return
    roles = people.roles(tx, person.id)
    # Whoever holds a new invitation gets all the person's roles, so it may replace only the one that it names.
    if change.invitation_id and (person.joined or person.kind != "person" or roles.keys() - {scope.id}):
        raise HubError(Code.STATE_CONFLICT, f"The name {person.name} is taken. Grant them a role instead.")
    if not change.invitation_id and roles.get(scope.id) == change.role:
        raise HubError(Code.STATE_CONFLICT, f"{person.name} already has {change.role or 'no role'} there.")
    if change.role is None and groups.gave_role(tx, person.id, scope.id):
        message = (
            f"{person.name} has that role through a group. Change the policy's groupRoles, or suspend them."
        )
        raise HubError(Code.STATE_CONFLICT, message)
    demoted = roles.get(scope.id) is Role.ADMINISTRATOR and change.role is not Role.ADMINISTRATOR
    if scope.root and demoted and not set(people.present_administrators(tx, scope.id)) - {person.id}:
        raise HubError(Code.STATE_CONFLICT, f"{person.name} is the last root administrator, who stays.")


def _apply(tx: Transaction, asset: Asset, revision: Revision) -> None:
    change, scope, person = _read(tx, asset, revision)
    person_id = person.id if person else people.create(tx, scope.tenant_id, change.username)
    if change.invitation_id:
        invitations.open_for(tx, change.invitation_id, person_id)
    if change.role:
        people.grant(tx, person_id, scope.id, change.role)
    else:
        people.revoke(tx, person_id, scope.id)


def _in_force(db: Reader, asset: Asset, revision: Revision) -> JsonObject:
    _, scope, person = _read(db, asset, revision)
    if person is None:
        return {}
    return {"username": person.name, "scope": scope.name, "role": people.roles(db, person.id).get(scope.id)}


ROLE = Kind("role", _check, _apply, listed=False, in_force=_in_force)
KINDS = [ROLE]
