"""Expiring the bodies of old private calls, where a scope's policy says so. Records and SHAs stay."""

from store import blobs
from store.database import Reader, Transaction, cached
from store.identity import policy
from store.identity.scopes import EVERYONE
from store.ids import DAY, HOUR, first_id_at
from store.signals import Chore
from store.tasks.records import SETTLED, Flow, Task

_TASKS_AT_ONCE = 200
_PAGES_AT_ONCE = 2000
_RECEIPTS_WITH_BODIES = (
    "SELECT sha256 FROM control_receipts WHERE task_id = ? AND tool IN ('hub.task_status', 'hub.task_result')"
)


@cached("scopes")
def _lives(db: Reader) -> dict[str, int]:
    days = {
        scope_id: policy.of(db, scope_id).call_bodies_days for scope_id in db.values("SELECT id FROM scopes")
    }
    return {scope_id: kept * DAY for scope_id, kept in days.items() if kept}


def _next(db: Reader) -> tuple[int, str, str] | None:
    """When the next scope is due, which it is, and the last task that was looked at for it."""
    progress = {
        row[1]: tuple(row) for row in db.rows("SELECT due_at, scope_id, last_task_id FROM body_expiry")
    }
    return min((progress.get(scope_id, (0, scope_id, "")) for scope_id in _lives(db)), default=None)


def _next_due(db: Reader) -> int | None:
    due = _next(db)
    return due[0] if due else None


def _expire(tx: Transaction) -> None:
    if (due := _next(tx)) is None:
        return
    _, scope_id, last_id = due
    sql = "SELECT * FROM tasks WHERE id > ? AND id < ? ORDER BY id LIMIT ?"
    old = tx.records(Task, sql, last_id, first_id_at("tsk", tx.now - _lives(tx)[scope_id]), _TASKS_AT_ONCE)
    for task in old:
        private_call = task.reader_id != EVERYONE and task.flow in (Flow.TOOL_CALL, Flow.EXECUTION)
        if task.scope_id == scope_id and private_call and task.phase in SETTLED:
            _empty(tx, task)
    for _ in range(min(tx.value("PRAGMA freelist_count"), _PAGES_AT_ONCE)):
        tx.rows("PRAGMA incremental_vacuum(1)")  # Python runs a statement without rows for one step only
    more = len(old) == _TASKS_AT_ONCE or tx.value("PRAGMA freelist_count") > 0
    tx.run(
        "INSERT OR REPLACE INTO body_expiry VALUES (?, ?, ?)",
        scope_id,
        old[-1].id if old else last_id,
        tx.now if more else tx.now + HOUR,
    )


def _empty(tx: Transaction, task: Task) -> None:
    blobs.release_task(tx, task.id, _bodies_of(tx, task))
    for digest in tx.values(_RECEIPTS_WITH_BODIES, task.id):
        blobs.release(tx, digest)
    tx.run("UPDATE pending_inputs SET request = ?, response = NULL WHERE task_id = ?", b"{}", task.id)


def _bodies_of(db: Reader, task: Task) -> list[str]:
    return [
        task.input_sha256,
        *db.values("SELECT sha256 FROM superseded_inputs WHERE task_id = ?", task.id),
        *db.values("SELECT sha256 FROM evidence WHERE id = ?", task.evidence_id),
        *db.values("SELECT sha256 FROM evidence WHERE task_id = ? AND stale", task.id),
    ]


BODY_EXPIRY = Chore(_next_due, _expire)
