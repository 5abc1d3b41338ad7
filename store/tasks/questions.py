"""An upstream's question in mid-call, as the holder of the call's lease brings it."""

from collections.abc import Mapping

from store.database import Transaction
from store.jsontext import JsonObject
from store.tasks import inputs, leases, records


def pose(tx: Transaction, fence: int, requests: Mapping[str, JsonObject], life: int) -> list[str]:
    """Opens a pending input for each request, and gives their ids in the same order."""
    task = records.get(tx, leases.live(tx, fence, tx.now).task_id)
    return inputs.ask(tx, task, requests, life) if requests else []
