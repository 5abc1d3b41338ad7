"""Signing in someone whom the identity provider vouches for. They are known by issuer and subject alone."""

import re
from itertools import chain, count

from attrs import frozen

from store import audit, jsontext
from store.database import Transaction
from store.errors import Code, HubError
from store.identity import groups, people, policy, scopes, tokens


@frozen
class Identity:
    issuer: str
    subject: str
    nickname: str  # only a suggestion for a new person's name
    groups: tuple[str, ...]


def sign_in(tx: Transaction, tenant: str, identity: Identity, token: str, address: str) -> None:
    tenant_id = scopes.tenant_named(tx, tenant)
    if tenant_id is None:
        raise HubError(
            Code.STATE_CONFLICT, "The setting oidc_tenant names no tenant. Tell the hub's operator."
        )
    person_id, suspended_at = tx.row(
        "SELECT id, suspended_at FROM principals WHERE tenant_id = ? AND idp_issuer = ? AND idp_subject = ?",
        tenant_id,
        identity.issuer,
        identity.subject,
    ) or (_create(tx, tenant_id, identity), None)
    if suspended_at is not None:
        raise HubError(Code.FORBIDDEN_ACTION, "Your account is suspended. Ask an administrator.")
    tx.run("UPDATE principals SET idp_groups = ? WHERE id = ?", jsontext.encode(identity.groups), person_id)
    for scope in scopes.of_tenant(tx, tenant_id):
        groups.apply(tx, scope.id, policy.of(tx, scope.id).group_roles, person_id, identity.groups)
    caller = tokens.open_session(tx, token, person_id)
    audit.about_account(tx, caller, tenant_id, "session.login", caller.name, address=address, via="oidc")


def _create(tx: Transaction, tenant_id: str, identity: Identity) -> str:
    """Always a new person: a name that is taken gets a number, and never joins the two."""
    stem = re.sub(r"[^A-Za-z0-9._-]+", "-", identity.nickname.partition("@")[0]).strip("._-")[:56] or "person"
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    name = next(name for name in names if people.named(tx, tenant_id, name) is None)
    person_id = people.create(tx, tenant_id, name)
    sql = "UPDATE principals SET idp_issuer = ?, idp_subject = ? WHERE id = ?"
    tx.run(sql, identity.issuer, identity.subject, person_id)
    audit.about_account(
        tx, None, tenant_id, "user.create", name, issuer=identity.issuer, sub=identity.subject
    )
    return person_id
