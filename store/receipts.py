"""Idempotency: what a keyed request answered the first time, written in that request's own transaction.

An ordinary receipt lasts a day. That of a control call, one to the hub's own MCP tools, is evidence and stays.
"""

from attrs import astuple, frozen

from store import blobs, jsontext
from store.blobs import Blob
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.ids import DAY, MINUTE, new_id
from store.jsontext import JsonObject
from store.signals import Chore

WINDOW = DAY
_PRUNED_AT_ONCE = 500
_LAST_EXPIRY = "SELECT expires_at FROM receipts ORDER BY rowid DESC LIMIT 1"


@frozen
class Attempt:
    principal_id: str
    scope: str
    action: str
    key: str
    digest: (
        str  # of the request's canonical content, with no password and a credential only as its fingerprint
    )


@frozen
class ControlAttempt(Attempt):
    scope_ids: tuple[str, ...]  # those that the answer can tell of
    keyless: bool  # the hub made the key up


@frozen
class ControlReceipt:
    id: str
    principal_id: str
    scope: str
    tool: str
    key: str
    digest: str
    _scope_ids: str
    task_id: str | None
    sha256: str
    size: int
    created_at: int

    @property
    def scope_ids(self) -> list[str]:
        return list(jsontext.decode(self._scope_ids))


def replay(db: Reader, attempt: Attempt) -> JsonObject | None:
    """The first reply under this key, until it is pruned. A clock that jumps ahead does not free a key."""
    if isinstance(attempt, ControlAttempt):
        receipt = of_control(db, attempt)
        return None if receipt is None else decode(blobs.read(db.folder, blobs.find(db, receipt.sha256)))
    row = db.row(
        "SELECT digest, reply FROM receipts WHERE principal_id = ? AND scope = ? AND action = ? AND key = ?",
        attempt.principal_id,
        attempt.scope,
        attempt.action,
        attempt.key,
    )
    if row is None:
        return None
    _require_same(attempt, row["digest"])
    return decode(row["reply"])


def decode(reply: bytes) -> JsonObject:
    decoded: JsonObject = jsontext.decode(reply, jsontext.KEPT_DEPTH)
    return decoded


def keep(tx: Transaction, attempt: Attempt, reply: JsonObject) -> None:
    if isinstance(attempt, ControlAttempt):
        keep_control(tx, attempt, blobs.prepare(tx.folder, jsontext.encode(reply)), reply.get("taskId"))
        return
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


def of_control(db: Reader, attempt: ControlAttempt) -> ControlReceipt | None:
    # A request that names no scope means the same after its sender has joined or left another one.
    receipt = db.record(
        ControlReceipt,
        "SELECT * FROM control_receipts WHERE principal_id = ?1 AND tool = ?2 AND key = ?3 "
        "AND (scope IN (?4, '') OR ?4 = '')",
        attempt.principal_id,
        attempt.action,
        attempt.key,
        attempt.scope,
    )
    if receipt:
        _require_same(attempt, receipt.digest)
    return receipt


def keep_control(
    tx: Transaction, attempt: ControlAttempt, reply: Blob, task_id: str | None
) -> ControlReceipt:
    receipt = ControlReceipt(
        id=new_id("mcr", tx.now),
        principal_id=attempt.principal_id,
        scope=attempt.scope,
        tool=attempt.action,
        key=attempt.key,
        digest=attempt.digest,
        scope_ids=jsontext.encode(attempt.scope_ids).decode(),
        task_id=task_id,
        sha256=reply.sha256,
        size=reply.size,
        created_at=tx.now,
    )
    blobs.hold(tx, reply)
    tx.run("INSERT INTO control_receipts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *astuple(receipt))
    return receipt


def _require_same(attempt: Attempt, first_digest: str) -> None:
    if first_digest != attempt.digest:
        message = "This idempotency key was used with other content. Changed content takes a new key."
        raise HubError(Code.IDEMPOTENCY_MISMATCH, message)


def _next_pruning(db: Reader) -> int | None:
    first: int | None = db.value("SELECT expires_at FROM receipts ORDER BY rowid LIMIT 1")
    if first is None:
        return None
    return 0 if first > db.value(_LAST_EXPIRY) else first + MINUTE  # a minute's worth at a time


def _prune(tx: Transaction) -> None:
    # These receipts all live equally long, so the first rows expire first and expiry needs no index.
    tx.run(
        "DELETE FROM receipts WHERE expires_at <= ? AND rowid IN (SELECT rowid FROM receipts ORDER BY rowid LIMIT ?)",
        tx.now,
        _PRUNED_AT_ONCE,
    )
    # But one that was written while the clock was ahead would hold up the rest, so it goes to the back.
    # Its date stays, since the clock may be wrong now instead.
    tx.run(
        "INSERT OR REPLACE INTO receipts SELECT * FROM (SELECT * FROM receipts ORDER BY rowid LIMIT ?) "
        f"WHERE expires_at > ({_LAST_EXPIRY})",
        _PRUNED_AT_ONCE,
    )


PRUNING = Chore(_next_pruning, _prune)
