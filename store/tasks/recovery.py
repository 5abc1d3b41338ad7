"""Picking up after a restart, from the rows alone."""

from store.database import Transaction
from store.errors import Code, HubError
from store.tasks import leases, settlement, workers
from store.tasks.leases import Operation
from store.tasks.records import Task


def recover(tx: Transaction, lease_life: int) -> None:
    for task in tx.records(
        Task, "SELECT * FROM tasks WHERE phase <> 'delivered' AND phase = 'queued' ORDER BY +id"
    ):
        leases.offer_queued(tx, task)
    restarted = HubError(Code.LEASE_EXPIRED, "The hub stopped before the answer came.")
    for operation in tx.records(
        Operation,
        "SELECT o.* FROM tasks t JOIN operations o USING (fence) WHERE phase <> 'delivered' "
        "AND phase IN ('running', 'waiting-input') AND ended_at IS NULL AND worker_id IS NULL",
    ):
        settlement.lose_lease(tx, operation, restarted)
    workers.extend_all(tx, lease_life)
    tx.run("UPDATE tasks SET left_at = ? WHERE answer_owed AND left_at IS NULL", tx.now)
