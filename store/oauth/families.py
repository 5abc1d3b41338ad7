"""One consent's family of secrets: a code, then an agent token and a refresh token that are replaced together."""

import secrets

from attrs import field, frozen

from store import audit
from store.database import Reader, Transaction
from store.errors import HubError
from store.identity import callers, tokens
from store.identity.callers import Caller
from store.identity.roles import Action, TokenKind
from store.ids import HOUR, MINUTE
from store.jsontext import sha256
from store.oauth import clients
from store.oauth.clients import Client

CODE_LIFE = 5 * MINUTE
ACCESS_LIFE = HOUR


@frozen
class Consent:
    """What an unused code stands for."""

    code_sha256: str
    caller: Caller
    scope_id: str
    redirect_uri: str | None
    challenge: str


@frozen
class Family:
    token_id: str
    principal_id: str
    client_id: str
    ends_at: int
    stem: str = field(repr=False)


@frozen
class Issued:
    access_token: str = field(repr=False)
    refresh_token: str = field(repr=False)
    expires_at: int


def keep_code(
    tx: Transaction,
    code: str,
    client: Client,
    caller: Caller,
    scope_name: str | None,
    redirect_uri: str | None,
    challenge: str,
) -> None:
    scope = caller.scope(scope_name, Action.MANAGE_OWN)
    clients.keep_allowed(tx, client)
    tx.run("DELETE FROM oauth_codes WHERE expires_at <= ?", tx.now)
    tx.insert(
        "oauth_codes",
        sha256=_hash(code),
        client_id=client.id,
        session_id=caller.token_id,
        scope_id=scope.id,
        redirect_uri=redirect_uri,
        challenge=challenge,
        expires_at=tx.now + CODE_LIFE,
    )


def consent_behind(tx: Transaction, code: str, client: Client) -> Consent | None:
    """A code that comes a second time has leaked, so what it was traded for is revoked."""
    sql = "SELECT * FROM oauth_codes WHERE sha256 = ? AND client_id = ? AND expires_at > ?"
    if (row := tx.row(sql, _hash(code), client.id, tx.now)) is None:
        return None
    if row["token_id"]:
        _revoke(tx, row["token_id"], "its code was used twice")
        return None
    try:
        caller = callers.current(tx, row["session_id"], tx.now)
        caller.require(Action.MANAGE_OWN, row["scope_id"])
    except HubError:
        return None
    return Consent(row["sha256"], caller, row["scope_id"], row["redirect_uri"], row["challenge"])


def found(tx: Transaction, consent: Consent, client: Client, life: int) -> Issued:
    caller, stem = consent.caller, f"hub_refresh_{secrets.token_urlsafe(24)}"
    issued = _mint(tx, stem, tx.now + life)
    token_id = tokens.issue(
        tx, issued.access_token, TokenKind.AGENT, caller.id, issued.expires_at, consent.scope_id, client.name
    )
    tx.insert(
        "oauth_families",
        token_id=token_id,
        client_id=client.id,
        stem_sha256=_hash(stem),
        refresh_sha256=_hash(issued.refresh_token),
        ends_at=tx.now + life,
    )
    tx.run("UPDATE oauth_codes SET token_id = ? WHERE sha256 = ?", token_id, consent.code_sha256)
    audit.record(tx, caller, consent.scope_id, "token.create", token_id, name=client.name, clientId=client.id)
    return issued


def refreshable(tx: Transaction, refresh_token: str) -> Family | None:
    """A token with a family's stem that is not its latest was replaced: two parties have held it."""
    row = tx.row(
        "SELECT oauth_families.*, principal_id FROM oauth_families JOIN tokens ON id = token_id "
        "WHERE stem_sha256 = ? AND revoked_at IS NULL AND ends_at > ?",
        _hash(_stem(refresh_token)),
        tx.now,
    )
    if row is None:
        return None
    if row["refresh_sha256"] != _hash(refresh_token):
        _revoke(tx, row["token_id"], "its refresh token was used twice")
        return None
    return Family(
        row["token_id"], row["principal_id"], row["client_id"], row["ends_at"], _stem(refresh_token)
    )


def rotate(tx: Transaction, family: Family) -> Issued:
    issued = _mint(tx, family.stem, family.ends_at)
    sql = "UPDATE tokens SET sha256 = ?, expires_at = ? WHERE id = ?"
    tx.run(sql, _hash(issued.access_token), issued.expires_at, family.token_id)
    sql = "UPDATE oauth_families SET refresh_sha256 = ? WHERE token_id = ?"
    tx.run(sql, _hash(issued.refresh_token), family.token_id)
    return issued


def give_up(tx: Transaction, token: str, client: Client) -> None:
    """The client hands back either of its tokens, which ends both."""
    if token_id := _family_with(tx, token, client):
        _revoke(tx, token_id, "its client gave it up")


def _family_with(db: Reader, token: str, client: Client) -> str | None:
    token_id: str | None = db.value(
        "SELECT token_id FROM oauth_families WHERE client_id = ? "
        "AND (stem_sha256 = ? OR token_id = (SELECT id FROM tokens WHERE sha256 = ?))",
        client.id,
        _hash(_stem(token)),
        _hash(token),
    )
    return token_id


def _revoke(tx: Transaction, token_id: str, reason: str) -> None:
    if tx.run("UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", tx.now, token_id):
        scope_id = tx.value("SELECT scope_id FROM tokens WHERE id = ?", token_id)
        audit.record(tx, None, scope_id, "token.revoke", token_id, reason=reason)


def _mint(tx: Transaction, stem: str, ends_at: int) -> Issued:
    refresh_token = f"{stem}.{secrets.token_urlsafe(32)}"
    return Issued(tokens.mint(TokenKind.AGENT), refresh_token, min(tx.now + ACCESS_LIFE, ends_at))


def _stem(refresh_token: str) -> str:
    return refresh_token.partition(".")[0]


def _hash(secret: str) -> str:
    return sha256(secret.encode())
