"""Picking up after a restart, from the rows alone."""

from store.assets import records as assets
from store.database import Transaction
from store.errors import Code, HubError
from store.providers import pinned
from store.tasks import leases, settlement
from store.tasks.leases import Operation
from store.tasks.records import Task


def recover(tx: Transaction) -> None:
    restarted = HubError(Code.LEASE_EXPIRED, "The hub stopped before the upstream answered.")
    for operation in tx.records(
        Operation,
        "SELECT o.* FROM tasks t JOIN operations o USING (fence) WHERE phase <> 'delivered' "
        "AND phase IN ('running', 'waiting-input') AND ended_at IS NULL AND worker_id IS NULL",
    ):
        settlement.lose_lease(tx, operation, restarted)
    tx.run("UPDATE tasks SET left_at = ? WHERE answer_owed AND left_at IS NULL", tx.now)
    for task in tx.records(
        Task, "SELECT * FROM tasks WHERE phase <> 'delivered' AND phase = 'queued' ORDER BY +id"
    ):
        revision_id = assets.asset(tx, task.provider_id or "").revision_id
        leases.offer(tx, task, pinned.provider(tx, revision_id or ""))
