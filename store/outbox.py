"""The durable log of events that feeds are made from. It is pruned, so nothing else may depend on it."""

from store import jsontext
from store.database import Transaction
from store.jsontext import Json


def append(
    tx: Transaction,
    event_type: str,
    scope_id: str,
    reader_id: str,
    task_id: str | None = None,
    body_sha256: str | None = None,
    **facts: Json,
) -> None:
    """Record an event for `reader_id`, or with EVERYONE for the whole scope.

    `facts` are ids and codes. Arguments, results and error details go by `body_sha256`, a blob already held.
    """
    tx.insert(
        "outbox",
        at=tx.now,
        type=event_type,
        scope_id=scope_id,
        reader_id=reader_id,
        task_id=task_id,
        body_sha256=body_sha256,
        facts=jsontext.encode(facts),
    )
