"""Issuing and revoking tokens. Only their hashes are stored."""

import secrets
from typing import NotRequired, TypedDict

from store import audit
from store.database import Reader, Transaction
from store.errors import not_found
from store.identity import callers, scopes
from store.identity.callers import Caller
from store.identity.roles import Action, TokenKind
from store.ids import DAY, HOUR, SECOND, Timestamp, new_id, rfc3339
from store.jsontext import JsonObject, sha256

SESSION_LIFE = 8 * HOUR
FAMILY_LIFE = DAY
RENEWAL_GRACE = 5 * SECOND
TERMINAL = "terminal"  # the name of a session that another session allowed


def mint(kind: TokenKind) -> str:
    """The prefix lets people and secret scanners tell what a leaked token is."""
    return f"hub_{kind}_{secrets.token_urlsafe(32)}"


def issue(
    tx: Transaction,
    token: str,
    kind: TokenKind,
    principal_id: str,
    expires_at: int | None,
    scope_id: str | None = None,
    name: str | None = None,
) -> str:
    token_id = new_id("tok", tx.now)
    tx.insert(
        "tokens",
        id=token_id,
        sha256=sha256(token.encode()),
        kind=kind,
        principal_id=principal_id,
        scope_id=scope_id,
        name=name,
        created_at=tx.now,
        expires_at=expires_at,
    )
    return token_id


def open_session(tx: Transaction, token: str, principal_id: str, name: str | None = None) -> Caller:
    token_id = issue(tx, token, TokenKind.SESSION, principal_id, tx.now + SESSION_LIFE, name=name)
    return callers.current(tx, token_id, tx.now)


def renew(tx: Transaction, caller: Caller, token: str) -> JsonObject:
    """Replace a session's token. The old one lasts a moment longer, for requests that are on their way."""
    caller.require(Action.MANAGE_OWN)
    family_id, family_end = _family_of(tx, caller), _signed_in_at(tx, caller) + FAMILY_LIFE
    token_id = issue(tx, token, TokenKind.SESSION, caller.id, min(tx.now + SESSION_LIFE, family_end))
    tx.run("UPDATE tokens SET family_id = ? WHERE id = ?", family_id, token_id)
    sql = "UPDATE tokens SET expires_at = min(expires_at, ?) WHERE id = ?"
    tx.run(sql, tx.now + RENEWAL_GRACE, caller.token_id)
    audit.about_account(tx, caller, caller.tenant_id, "session.renew", caller.name, tokenId=token_id)
    return {}


def proved_since(db: Reader, caller: Caller, instant: int) -> bool:
    """Whether the person has shown who they are since then. A renewal does not, nor does a terminal's session."""
    name = db.value("SELECT name FROM tokens WHERE id = ?", _family_of(db, caller))
    return name != TERMINAL and _signed_in_at(db, caller) >= instant


def _signed_in_at(db: Reader, caller: Caller) -> int:
    return int(db.value("SELECT created_at FROM tokens WHERE id = ?", _family_of(db, caller)))


class SignedOut(TypedDict):
    signedOut: bool


def end_session(tx: Transaction, caller: Caller) -> SignedOut:
    caller.require(Action.MANAGE_OWN)
    _end(tx, caller.id, "coalesce(family_id, id) = ?", _family_of(tx, caller))
    audit.about_account(tx, caller, caller.tenant_id, "session.logout", caller.name)
    return {"signedOut": True}


def end_other_sessions(tx: Transaction, caller: Caller) -> None:
    _end(tx, caller.id, "kind = 'session' AND id <> ?", caller.token_id)


def end_in_scope(tx: Transaction, principal_id: str, scope_id: str) -> None:
    _end(tx, principal_id, "scope_id = ?", scope_id)


def end_all(tx: Transaction, principal_id: str) -> None:
    _end(tx, principal_id, "TRUE")


def _end(tx: Transaction, principal_id: str, which: str, *params: str) -> None:
    sql = f"UPDATE tokens SET revoked_at = ? WHERE principal_id = ? AND revoked_at IS NULL AND {which}"
    tx.run(sql, tx.now, principal_id, *params)


def _family_of(db: Reader, caller: Caller) -> str:
    return str(db.value("SELECT coalesce(family_id, id) FROM tokens WHERE id = ?", caller.token_id))


class AgentToken(TypedDict):
    id: str
    name: str
    scope: str
    expiresAt: Timestamp


class IssuedToken(AgentToken):
    token: NotRequired[str]  # shown once


def create_for_agent(
    tx: Transaction, caller: Caller, token: str, scope_name: str | None, name: str, days: int
) -> IssuedToken:
    scope = caller.scope(scope_name, Action.MANAGE_OWN)
    expires_at = tx.now + days * DAY
    token_id = issue(tx, token, TokenKind.AGENT, caller.id, expires_at, scope.id, name)
    audit.record(tx, caller, scope.id, "token.create", token_id, name=name)
    return {"id": token_id, "name": name, "scope": scope.name, "expiresAt": rfc3339(expires_at)}


class RevokedToken(TypedDict):
    id: str
    revoked: bool


def revoke(tx: Transaction, caller: Caller, token_id: str) -> RevokedToken:
    caller.require(Action.MANAGE_OWN)
    scope_id = tx.value(
        "SELECT scope_id FROM tokens WHERE id = ? AND principal_id = ? AND kind = 'agent'",
        token_id,
        caller.id,
    )
    if scope_id is None:
        raise not_found("such token")
    if tx.run("UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", tx.now, token_id):
        audit.record(tx, caller, scope_id, "token.revoke", token_id)
    return {"id": token_id, "revoked": True}


class TokenView(AgentToken):
    clientId: str | None
    createdAt: Timestamp
    revokedAt: Timestamp | None


def of_agents(db: Reader, caller: Caller, scope_name: str | None) -> list[TokenView]:
    wanted = caller.scopes(scope_name, Action.MANAGE_OWN)
    return [
        {
            "id": row["id"],
            "name": row["name"],
            "scope": scope.name,
            "clientId": row["client_id"],
            "createdAt": rfc3339(row["created_at"]),
            "expiresAt": rfc3339(row["ends_at"] or row["expires_at"]),
            "revokedAt": rfc3339(row["revoked_at"]),
        }
        for row in db.rows(
            "SELECT tokens.*, client_id, ends_at FROM tokens LEFT JOIN oauth_families ON token_id = id "
            "WHERE principal_id = ? AND kind = 'agent' ORDER BY id",
            caller.id,
        )
        if (scope := scopes.get(db, row["scope_id"])) in wanted
    ]
