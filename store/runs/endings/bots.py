"""A bot's run has a result to publish."""

from store.bots import channels
from store.database import Transaction
from store.tasks.records import Task


def ended(tx: Transaction, task: Task) -> None:
    channels.publish(tx, task)
