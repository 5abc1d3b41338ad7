"""A run that came to nothing sends nothing more."""

from store import jsontext
from store.database import Transaction
from store.runs import children
from store.tasks.records import Phase, Task


def ended(tx: Transaction, task: Task) -> None:
    # After a restore, a queued call may have been sent by the hub that the backup came from.
    restored = task.error and jsontext.decode(task.error)["details"].get("cause") == "restored"
    if task.phase != Phase.DELIVERED and not restored:
        children.cancel_queued(tx, task.id)
