"""Giving a hub a past. Rows go straight into its store, since a million real calls take a quarter of an hour."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import attrs

from bench.servers.hub import Hub, serve
from bench.stage import Stage
from store.database import Transaction
from store.folder import DataFolder
from store.identity import people, tokens
from store.identity.roles import Role, TokenKind
from store.ids import DAY

_EVENTS_KEPT = 90_000  # nearly a full window, but nothing to prune


def add_people(hub: Hub, count: int) -> list[str]:
    """Members of the root scope, each with a token that this gives."""
    issued = [tokens.mint(TokenKind.SESSION) for _ in range(count)]
    with transaction(hub) as tx:
        [(scope_id, tenant_id)] = tx.rows("SELECT id, tenant_id FROM scopes WHERE root")
        for number, token in enumerate(issued):
            person_id = people.create(tx, tenant_id, f"person-{number}")
            people.grant(tx, person_id, scope_id, Role.MEMBER)
            tokens.open_session(tx, token, person_id)
    return issued


def add_tasks(hub: Hub, model_id: str, count: int) -> None:
    """Copies of a delivered call, spread over the last day and over everyone, with the events of the latest.

    One in ten has failed and one in a thousand is unknown. They share the model's input and evidence.
    """
    now = time.time_ns() // 1_000_000
    with closing(sqlite3.connect(DataFolder(hub.data).database)) as db, db:
        db.execute("PRAGMA cache_size = -500000")
        db.execute("CREATE TEMP TABLE owners (number INTEGER PRIMARY KEY, id TEXT)")
        owners = db.execute(
            "INSERT INTO owners (id) SELECT id FROM principals WHERE kind = 'person'"
        ).rowcount
        at = f"{now - DAY} + n * {DAY} / {count}"
        varied = {
            "id": f"printf('tsk_%011x%014x', {at}, n)",
            "principal_id": "owners.id",
            "reader_id": "owners.id",
            "phase": "CASE WHEN n % 1009 = 0 THEN 'unknown' WHEN n / 7 % 10 = 0 THEN 'failed' ELSE phase END",
            "created_at": at,
            "updated_at": at,
        }
        columns = [name for (name,) in db.execute("SELECT name FROM pragma_table_info('tasks')")]
        db.execute(
            "INSERT INTO tasks WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT ?) "
            f"SELECT {', '.join(varied.get(name, name) for name in columns)} "
            "FROM tasks CROSS JOIN numbers CROSS JOIN owners ON number = n % ? + 1 WHERE tasks.id = ?",
            (count, owners, model_id),
        )
        model_events = db.execute("SELECT count(*) FROM outbox WHERE task_id = ?", (model_id,)).fetchone()[0]
        db.execute(
            "INSERT INTO outbox (at, type, scope_id, reader_id, task_id, body_sha256, facts, notifies) "
            "SELECT t.created_at, type, t.scope_id, t.reader_id, t.id, body_sha256, facts, notifies "
            "FROM (SELECT * FROM tasks ORDER BY id DESC LIMIT ?) t CROSS JOIN outbox ON task_id = ? ORDER BY t.id, seq",
            (_EVENTS_KEPT // model_events, model_id),
        )


def restarted(stage: Stage, hub: Hub) -> Hub:
    """Kill the hub before adding to its store, and come back through this."""
    return attrs.evolve(hub, server=serve(stage, hub.data, {}))


@contextmanager
def transaction(hub: Hub) -> Iterator[Transaction]:
    with closing(Transaction(DataFolder(hub.data))) as tx:
        tx.begin(time.time_ns() // 1_000_000)
        yield tx
        tx.commit()
