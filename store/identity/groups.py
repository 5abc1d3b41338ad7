"""Roles that follow a person's groups at the identity provider. A role granted by hand is left alone."""

from collections.abc import Collection, Mapping

from store import audit, jsontext
from store.database import Reader, Transaction
from store.identity import callers, people, scopes
from store.identity.roles import Role


def apply_to_everyone(tx: Transaction, scope_id: str, mapping: Mapping[str, Role]) -> None:
    """By the groups that each person had when they last signed in."""
    sql = "SELECT id, idp_groups FROM principals WHERE tenant_id = ? AND idp_subject IS NOT NULL"
    for person_id, groups in tx.rows(sql, scopes.get(tx, scope_id).tenant_id):
        apply(tx, scope_id, mapping, person_id, jsontext.decode(groups))


def apply(
    tx: Transaction, scope_id: str, mapping: Mapping[str, Role], person_id: str, groups: Collection[str]
) -> None:
    held = people.roles(tx, person_id).get(scope_id)
    earned = {mapping[group] for group in groups if group in mapping}
    role = next((role for role in reversed(Role) if role in earned), None)
    if role is held or (held and not gave_role(tx, person_id, scope_id)):
        return
    if scopes.get(tx, scope_id).root and people.present_administrators(tx, scope_id) == [person_id]:
        return  # the last root administrator stays
    if role:
        people.grant(tx, person_id, scope_id, role, by_group=True)
    else:
        people.revoke(tx, person_id, scope_id)
    audit.record(tx, None, scope_id, "role.follow", callers.name_of(tx, person_id), role=role)


def gave_role(db: Reader, person_id: str, scope_id: str) -> bool:
    sql = "SELECT by_group FROM grants WHERE principal_id = ? AND scope_id = ?"
    return bool(db.value(sql, person_id, scope_id))
