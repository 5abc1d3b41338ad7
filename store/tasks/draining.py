"""What a hub that is stopping cannot wait for."""

from store.database import Transaction
from store.signals import Due
from store.tasks.inputs import QUESTION


def expire_questions(tx: Transaction) -> None:
    """Nobody can answer a hub that takes no requests. A remote worker's call outlives it, and keeps its question."""
    for pending_id in tx.values(
        "SELECT p.id FROM pending_inputs p JOIN tasks t ON t.id = p.task_id JOIN operations o ON o.fence = t.fence "
        "WHERE p.status = 'open' AND p.reason = ? AND p.expires_at > ? AND o.worker_id IS NULL",
        QUESTION,
        tx.now,
    ):
        tx.run("UPDATE pending_inputs SET expires_at = ? WHERE id = ?", tx.now, pending_id)
        tx.signal(Due(tx.now))
