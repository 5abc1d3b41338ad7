"""What a worker tells the hub while it holds a run: that it starts, and how it goes."""

from typing import Literal

from attrs import frozen

from store import shapes
from store.database import Transaction
from store.identity import tokens
from store.identity.roles import TokenKind
from store.runs import orders, records
from store.shapes import Line, Name
from store.tasks import leases
from store.tasks import records as tasks


@frozen
class Step:
    kind: Literal["loaded", "model-request"]
    harness: Name | None = None
    version: Line | None = None
    status: int | None = None
    sent_bytes: int | None = None
    received_bytes: int | None = None


def start(tx: Transaction, fence: int, token: str) -> None:
    """Commit the intent, and with it the run's token. A worker that asks again ends the token that it lost."""
    held = leases.live(tx, fence, tx.now)
    task = tasks.get(tx, held.task_id)
    orders.require_startable(tx, task)
    leases.mark_dispatched(tx, task, held)
    records.revoke_token(tx, task.id)
    token_id = tokens.issue(tx, token, TokenKind.RUN, task.principal_id, None, task.scope_id, held.id)
    tx.run("UPDATE runs SET token_id = ? WHERE task_id = ?", token_id, task.id)


def note(tx: Transaction, fence: int, step: Step) -> None:
    task = tasks.get(tx, leases.live(tx, fence, tx.now).task_id)
    if step.kind == "loaded":
        sql = "UPDATE runs SET harness = ?, harness_version = ? WHERE task_id = ?"
        tx.run(sql, step.harness, step.version, task.id)
        tx.run(
            "INSERT OR IGNORE INTO loaders SELECT revision_id, harness, coalesce(harness_version, '') "
            "FROM runs WHERE task_id = ? AND harness IS NOT NULL",
            task.id,
        )
    facts = shapes.dump(step)
    tasks.announce(tx, task, f"run.{facts.pop('kind')}", **facts)
