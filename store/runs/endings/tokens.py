from store.database import Transaction
from store.runs import records
from store.tasks.records import Task


def ended(tx: Transaction, task: Task) -> None:
    records.revoke_token(tx, task.id)
