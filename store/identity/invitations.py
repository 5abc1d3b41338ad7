"""One-time invitations, with which a new person sets their own password. Only their hashes are stored."""

import secrets

from store import audit
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity import scopes, tokens
from store.ids import DAY, new_id
from store.jsontext import sha256

LIFE = 7 * DAY  # from the approval


def mint() -> str:
    return f"hub_invitation_{secrets.token_urlsafe(32)}"


def keep(tx: Transaction, invitation: str) -> str:
    invitation_id = new_id("inv", tx.now)
    tx.insert("invitations", id=invitation_id, sha256=sha256(invitation.encode()))
    return invitation_id


def open_for(tx: Transaction, invitation_id: str, principal_id: str) -> None:
    """The invitation was approved. It replaces any that the person had."""
    tx.run("DELETE FROM invitations WHERE principal_id = ?", principal_id)
    sql = "UPDATE invitations SET principal_id = ?, expires_at = ? WHERE id = ?"
    tx.run(sql, principal_id, tx.now + LIFE, invitation_id)


def invited(db: Reader, invitation: str, now: int) -> str:
    """The person whom a usable invitation is for."""
    principal_id: str | None = db.value(
        "SELECT p.id FROM invitations JOIN principals p ON p.id = principal_id "
        "WHERE sha256 = ? AND expires_at > ? AND coalesce(password_hash, idp_subject) IS NULL AND suspended_at IS NULL",
        sha256(invitation.strip().encode()),
        now,
    )
    if principal_id is None:
        message = "This invitation is wrong, used, expired or not approved yet. Ask whoever invited you."
        raise HubError(Code.UNAUTHENTICATED, message)
    return principal_id


def accept(tx: Transaction, invitation: str, password_hash: str, token: str) -> str:
    """Open the person's first session, and give their tenant's name."""
    principal_id = invited(tx, invitation, tx.now)
    tx.run("UPDATE principals SET password_hash = ? WHERE id = ?", password_hash, principal_id)
    caller = tokens.open_session(tx, token, principal_id)
    root = scopes.root_of(tx, caller.tenant_id)
    audit.record(tx, caller, root.id, "invitation.accept", caller.name)
    return root.tenant
