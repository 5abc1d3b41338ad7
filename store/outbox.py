"""The durable log of events that feeds are made from. It is pruned, so nothing else may depend on it."""

from typing import NamedTuple

from store import jsontext
from store.database import Reader, Transaction
from store.events import names
from store.jsontext import Json
from store.signals import Due

PRUNED_AT_ONCE = 1000


class Appended(NamedTuple):
    """The signal of one event. A tuple, because every call gives three."""

    seq: int
    type: str
    scope_id: str
    reader_id: str
    task_id: str | None
    notifies: bool


class Window(NamedTuple):
    """The events that are kept: those after `floor`, up to and including `head`."""

    floor: int
    head: int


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
    notifies = task_id is None or names.notifies(event_type)
    seq = tx.insert(
        "outbox",
        at=tx.now,
        type=event_type,
        scope_id=scope_id,
        reader_id=reader_id,
        task_id=task_id,
        body_sha256=body_sha256,
        facts=jsontext.encode(facts),
        notifies=int(notifies),
    )
    tx.signal(Appended(seq, event_type, scope_id, reader_id, task_id, notifies))
    if seq % PRUNED_AT_ONCE == 0:
        tx.signal(Due(tx.now))


def window(db: Reader) -> Window:
    [found] = db.records(Window, "SELECT floor, (SELECT max(seq) FROM outbox) FROM outbox_window")
    return found


def raise_floor(tx: Transaction, floor: int) -> None:
    """Drop the events up to `floor`, and expire every cursor below it. It may lie past the head."""
    if tx.run("UPDATE outbox_window SET floor = ?1 WHERE floor < ?1", floor):
        tx.run(
            "INSERT OR IGNORE INTO outbox VALUES (?, ?, 'window.opened', '', '', NULL, NULL, x'7b7d', 0)",
            floor + 1,
            tx.now,
        )
        tx.run("DELETE FROM outbox WHERE seq <= ?", floor)
