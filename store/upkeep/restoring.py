"""The first start from a backup. The hub that it was taken from went on, and may have done any of what was due."""

from store import audit, outbox
from store.bots import firing
from store.database import Transaction
from store.errors import Code, HubError
from store.ids import rfc3339
from store.tasks import inputs, leases, records
from store.tasks.records import Flow, Phase, Task

# More events, or leases, than any hub makes in a millisecond. So no number that the old hub gave out comes again.
_NUMBERS_A_MILLISECOND = 100


def settle_if_restored(tx: Transaction) -> int | None:
    """Gives the instant of the backup, if this is such a start."""
    taken_at: int | None = tx.value("SELECT max(taken_at) FROM backup_mark")
    if taken_at is None:
        return None
    tx.run("DELETE FROM backup_mark")
    unused = tx.now * _NUMBERS_A_MILLISECOND
    outbox.raise_floor(tx, max(unused, outbox.window(tx).head))
    tx.run("DELETE FROM sqlite_sequence WHERE name = 'operations'")
    tx.insert("sqlite_sequence", name="operations", seq=unused)
    tx.run("UPDATE confirmations SET expires_at = 0")
    firing.skip_missed(tx)
    for task in tx.records(
        Task,
        "SELECT * FROM tasks WHERE phase <> 'delivered' AND flow <> ? "
        "AND phase IN ('queued', 'running', 'waiting-review', 'waiting-input')",
        Flow.CHANGE_SET,
    ):
        _give_up(tx, task, taken_at)
    for scope_id, name in tx.rows("SELECT id, name FROM scopes"):  # each one's audit now has a gap
        audit.record(tx, None, scope_id, "hub.restore", name, takenAt=rfc3339(taken_at))
    return taken_at


def _give_up(tx: Transaction, task: Task, taken_at: int) -> None:
    if operation := leases.of_task(tx, task):
        leases.end(tx, operation, lost=True)
    inputs.close_all(tx, task, "withdrawn")
    tx.run("UPDATE approvals SET status = 'expired' WHERE task_id = ? AND status = 'pending'", task.id)
    message = (
        f"The hub was restored from a backup of {rfc3339(taken_at)}, when this task had not ended. "
        "It will not be sent again: check the system itself before doing anything else."
    )
    error = HubError(Code.OUTCOME_UNKNOWN, message, cause="restored", remoteStoppingVerified=False)
    records.move(tx, task, Phase.UNKNOWN, error=error)
