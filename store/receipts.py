"""Idempotency: what a keyed request answered the first time, written in that request's own transaction."""

from attrs import frozen

from store import jsontext
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.ids import DAY, MINUTE
from store.jsontext import JsonObject
from store.signals import Chore

WINDOW = DAY
_PRUNED_AT_ONCE = 500


@frozen
class Attempt:
    principal_id: str
    scope: str
    action: str
    key: str
    digest: str  # of the request's canonical content, without its secrets


def replay(db: Reader, attempt: Attempt, now: int) -> JsonObject | None:
    """The first reply under this key, if there was one within the window."""
    row = db.row(
        "SELECT digest, reply FROM receipts "
        "WHERE principal_id = ? AND scope = ? AND action = ? AND key = ? AND expires_at > ?",
        attempt.principal_id,
        attempt.scope,
        attempt.action,
        attempt.key,
        now,
    )
    if row is None:
        return None
    if row["digest"] != attempt.digest:
        message = "This idempotency key was used with other content. Changed content takes a new key."
        raise HubError(Code.IDEMPOTENCY_MISMATCH, message)
    reply: JsonObject = jsontext.decode(row["reply"])
    return reply


def keep(tx: Transaction, attempt: Attempt, reply: JsonObject) -> None:
    tx.run(
        "INSERT OR REPLACE INTO receipts (principal_id, scope, action, key, digest, reply, expires_at) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        attempt.principal_id,
        attempt.scope,
        attempt.action,
        attempt.key,
        attempt.digest,
        jsontext.encode(reply),
        tx.now + WINDOW,
    )


def _next_pruning(db: Reader) -> int | None:
    oldest: int | None = db.value("SELECT expires_at FROM receipts ORDER BY rowid LIMIT 1")
    return oldest and oldest + MINUTE  # a minute's worth at a time, not one by one


def _prune(tx: Transaction) -> None:
    # All receipts live equally long, so the oldest rows expire first and expiry needs no index.
    tx.run(
        "DELETE FROM receipts WHERE expires_at <= ? AND rowid IN (SELECT rowid FROM receipts ORDER BY rowid LIMIT ?)",
        tx.now,
        _PRUNED_AT_ONCE,
    )


PRUNING = Chore(_next_pruning, _prune)
