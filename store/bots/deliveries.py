"""Results on their way to an outgoing webhook. Each is tried until it arrives, or its tries are used up."""

from typing import Literal, TypedDict

from attrs import frozen

from store.database import Reader, Transaction
from store.ids import HOUR, MINUTE, SECOND, Timestamp, new_id, rfc3339
from store.signals import Chore, Due

PAUSES = (5 * SECOND, MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 6 * HOUR, 15 * HOUR)
_ASKED_AGAIN_AFTER = MINUTE  # if no attempt was recorded, as when the hub was killed


@frozen
class Delivery:
    """Also the signal that it is time for an attempt."""

    id: str
    profile_digest: str
    body: bytes


def enqueue(tx: Transaction, run_id: str, profile: str, profile_digest: str, body: bytes) -> None:
    tx.insert(
        "webhook_deliveries",
        id=new_id("msg", tx.now),
        run_id=run_id,
        profile=profile,
        profile_digest=profile_digest,
        body=body,
        attempts=0,
        due_at=tx.now,
    )
    tx.signal(Due(tx.now))


def attempted(tx: Transaction, delivery_id: str, failure: str | None) -> None:
    earlier = tx.value("SELECT attempts FROM webhook_deliveries WHERE id = ?", delivery_id)
    due_at = tx.now + PAUSES[earlier] if failure and earlier < len(PAUSES) else None
    sql = "UPDATE webhook_deliveries SET attempts = attempts + 1, due_at = ?, failure = ? WHERE id = ?"
    tx.run(sql, due_at, failure, delivery_id)
    if due_at:
        tx.signal(Due(due_at))


class WebhookDelivery(TypedDict):
    id: str
    profile: str
    status: Literal["pending", "failed", "delivered"]
    attempts: int
    failure: str | None
    nextAttemptAt: Timestamp | None


def of_run(db: Reader, run_id: str) -> list[WebhookDelivery]:
    return [
        {
            "id": row["id"],
            "profile": row["profile"],
            "status": "pending" if row["due_at"] else "failed" if row["failure"] else "delivered",
            "attempts": row["attempts"],
            "failure": row["failure"],
            "nextAttemptAt": rfc3339(row["due_at"]),
        }
        for row in db.rows("SELECT * FROM webhook_deliveries WHERE run_id = ? ORDER BY rowid", run_id)
    ]


def _next_due(db: Reader) -> int | None:
    due: int | None = db.value("SELECT min(due_at) FROM webhook_deliveries WHERE due_at IS NOT NULL")
    return due


def _call_up(tx: Transaction) -> None:
    sql = (
        "SELECT id, profile_digest, body FROM webhook_deliveries WHERE due_at <= ? ORDER BY due_at LIMIT 100"
    )
    for delivery in tx.records(Delivery, sql, tx.now):
        tx.run(
            "UPDATE webhook_deliveries SET due_at = ? WHERE id = ?", tx.now + _ASKED_AGAIN_AFTER, delivery.id
        )
        tx.signal(delivery)


SENDING = Chore(_next_due, _call_up)
