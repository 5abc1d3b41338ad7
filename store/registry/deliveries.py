"""Who received which revision of an instruction, and for which harness."""

from collections.abc import Sequence
from typing import TypedDict

from store.assets import inventory
from store.database import Reader, Transaction
from store.identity.callers import Caller, name_of
from store.identity.roles import Action
from store.ids import Timestamp, rfc3339
from store.jsontext import JsonObject


def record(
    tx: Transaction, caller: Caller, revision_ids: Sequence[str], targets: Sequence[str]
) -> JsonObject:
    for revision_id in revision_ids:
        for target in targets:
            tx.run(
                "INSERT INTO deliveries VALUES (?1, ?2, ?3, ?4, ?4) ON CONFLICT DO UPDATE SET last_at = ?4",
                revision_id,
                caller.id,
                target,
                tx.now,
            )
    return {}


class InstructionDelivery(TypedDict):
    revision: int
    sha256: str
    person: str
    target: str
    firstAt: Timestamp
    lastAt: Timestamp


def listed(db: Reader, caller: Caller, asset_id: str) -> list[InstructionDelivery]:
    """Administrators see everyone's, and others their own. Newest revision first."""
    asset = inventory.readable(db, caller, asset_id)
    rows = db.rows(
        "SELECT d.*, number, sha256 FROM revisions r JOIN deliveries d ON d.revision_id = r.id "
        "WHERE asset_id = ? AND (? OR principal_id = ?) ORDER BY number DESC, first_at, target",
        asset.id,
        caller.may(Action.MANAGE, asset.scope_id),
        caller.id,
    )
    return [
        {
            "revision": row["number"],
            "sha256": row["sha256"],
            "person": name_of(db, row["principal_id"]),
            "target": row["target"],
            "firstAt": rfc3339(row["first_at"]),
            "lastAt": rfc3339(row["last_at"]),
        }
        for row in rows
    ]
