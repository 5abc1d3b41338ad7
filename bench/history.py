"""Giving a hub a past. Rows go straight into its store, since a million real calls take a quarter of an hour."""

import fcntl
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

import attrs
import click

from bench.servers.echo import Echo
from bench.servers.hub import CHECKOUT, Hub, serve, start_hub
from bench.stage import Stage
from store import jsontext
from store.database import Transaction
from store.errors import Code, HubError
from store.folder import DataFolder
from store.identity import people, tokens
from store.identity.roles import Role, TokenKind
from store.ids import DAY, HOUR

SIZES = {"10,000 tasks": 10_000, "1,000,000 tasks": 1_000_000}
PEOPLE = 20

_KEPT_FOR = 6 * HOUR  # after which the oldest receipts of a built folder would begin to expire
_EVENTS_KEPT = 90_000  # nearly a full window, but nothing to prune
_MODEL_TEXT = "the-model"

# One in ten has failed and one in a thousand is unknown.
_CALLS = """
CREATE TEMP TABLE calls AS
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT :count),
timed AS (SELECT n, :first + n * :span / :count AS instant FROM numbers)
SELECT n, instant, n + (SELECT max(fence) FROM operations) AS its_fence, owners.id AS owner,
    printf('%011x%014x', instant, n) AS serial,
    CASE WHEN n % 1009 = 0 THEN 'unknown' WHEN n / 7 % 10 = 0 THEN 'failed' ELSE 'delivered' END AS ending,
    sha256(varied(:arguments, n)) AS arguments_sha, sha256(varied(:result, n)) AS result_sha
FROM timed CROSS JOIN owners ON number = n % :owners + 1
"""
_DELIVERED = "ending = 'delivered'"
_TASK_ID = "'tsk_' || serial"
# What differs from the model's row, by table.
_COPIES: Mapping[str, Mapping[str, str]] = {
    "tasks": {
        "id": _TASK_ID,
        "principal_id": "owner",
        "reader_id": "owner",
        "phase": "ending",
        "input_revision_id": "'inr_' || serial",
        "input_sha256": "arguments_sha",
        "args_digest": "arguments_sha",
        "fence": "its_fence",
        "evidence_id": f"iif({_DELIVERED}, 'evd_' || serial, NULL)",
        "error": f"iif({_DELIVERED}, NULL, :error)",
        "created_at": "instant",
        "updated_at": "instant",
    },
    "operations": {
        "fence": "its_fence",
        "id": "'op_' || serial",
        "task_id": _TASK_ID,
        "leased_at": "instant",
        "dispatched_at": "instant",
        "ended_at": "instant + n % 50",
    },
    "evidence": {
        "id": "'evd_' || serial",
        "task_id": _TASK_ID,
        "fence": "its_fence",
        "sha256": "result_sha",
        "created_at": "instant",
    },
    "audit": {"seq": "NULL", "at": "instant", "principal_id": "owner", "task_id": _TASK_ID},
    "receipts": {
        "principal_id": "owner",
        "key": "printf('hub-%x-%.16s', instant, result_sha)",
        "digest": "arguments_sha",
        "reply": f"CAST(json_object('taskId', {_TASK_ID}) AS BLOB)",
        "expires_at": f"instant + {DAY}",
    },
}
_MODEL_ROWS = {"tasks": "id = :model", "receipts": f"key = '{_MODEL_TEXT}'"}
_BLOBS = f"""
INSERT INTO blobs (task_id, sha256, size, inline)
SELECT {_TASK_ID}, iif(is_result, result_sha, arguments_sha), length(body), varied(body, n)
FROM calls CROSS JOIN (SELECT FALSE AS is_result, :arguments AS body UNION ALL SELECT TRUE, :result)
WHERE {_DELIVERED} OR NOT is_result
"""
_EVENTS = f"""
INSERT INTO outbox (at, type, scope_id, reader_id, task_id, body_sha256, facts, notifies)
SELECT instant, type, scope_id, owner, {_TASK_ID},
    CASE type WHEN 'task.accepted' THEN arguments_sha WHEN 'task.delivered' THEN result_sha END, facts, notifies
FROM calls CROSS JOIN outbox ON task_id = :model
WHERE {_DELIVERED} AND n > :count - {_EVENTS_KEPT} / (SELECT count(*) FROM outbox WHERE task_id = :model)
ORDER BY n, seq
"""


def hub_with(stage: Stage, echo: Echo, tasks: int) -> Hub:
    """A hub on which PEOPLE, the administrator among them, made so many calls today. It offers `echo.echo`."""
    data, token = stage.scratch("data"), tokens.mint(TokenKind.SESSION)
    with _built(stage, echo, tasks) as built:
        shutil.copytree(built, data, dirs_exist_ok=True)
    os.sync()  # or the first commits would wait for the copy
    with _transaction(data) as tx:
        tokens.open_session(tx, token, tx.value("SELECT id FROM principals WHERE name = 'admin'"))
    hub = Hub(stage, serve(stage, data, {}), data, token)
    hub.add_provider("echo", echo.url)
    return hub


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


def restarted(stage: Stage, hub: Hub) -> Hub:
    """Kill the hub before adding to its store, and come back through this."""
    return attrs.evolve(hub, server=serve(stage, hub.data, {}))


def transaction(hub: Hub) -> AbstractContextManager[Transaction]:
    return _transaction(hub.data)


@contextmanager
def _transaction(data: Path) -> Iterator[Transaction]:
    with closing(Transaction(DataFolder(data))) as tx:
        tx.begin(time.time_ns() // 1_000_000)
        yield tx
        tx.commit()


@contextmanager
def _built(stage: Stage, echo: Echo, tasks: int) -> Iterator[Path]:
    """The folder to copy. It is built anew once it is old, or the schema or this file has changed."""
    sources = [*sorted((CHECKOUT / "store" / "schema").glob("*.sql")), Path(__file__)]
    shelf = stage.options.cache / f"history-{tasks}"
    built = shelf / jsontext.sha256(b"".join(source.read_bytes() for source in sources))
    with shelf.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not built.exists() or time.time() - shelf.stat().st_mtime > _KEPT_FOR / 1000:
            click.echo(f"Building a store of {tasks:,} tasks in {shelf}", err=True)
            shutil.rmtree(shelf, ignore_errors=True)
            data = _build(stage, echo, tasks)
            shelf.mkdir()
            data.rename(built)
        yield built


def _build(stage: Stage, echo: Echo, tasks: int) -> Path:
    hub = start_hub(stage)
    hub.add_provider("past", echo.url)
    call = {"arguments": {"text": _MODEL_TEXT}, "idempotencyKey": _MODEL_TEXT}
    model_id = hub.api("POST", "/tools/past.echo/call", call)["taskId"]
    [provider] = hub.api("GET", "/assets?kind=provider")
    hub.api("POST", f"/assets/{provider['id']}/disable", {})  # its upstream ends with this scenario
    hub.server.process.terminate()
    hub.server.process.wait()
    add_people(hub, PEOPLE - 1)
    with closing(sqlite3.connect(DataFolder(hub.data).database)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")
        with db:
            _copy_call(db, model_id, tasks)
        db.execute("PRAGMA journal_mode = WAL")
    return hub.data


def _copy_call(db: sqlite3.Connection, model_id: str, count: int) -> None:
    """Every row that a call leaves, with bodies of its own, and the events of the latest calls."""
    db.create_function("sha256", 1, jsontext.sha256)
    db.create_function("varied", 2, lambda body, n: body.replace(_MODEL_TEXT.encode(), b"%09d" % n))
    db.execute("CREATE TEMP TABLE owners (number INTEGER PRIMARY KEY, id TEXT)")
    owners = db.execute("INSERT INTO owners (id) SELECT id FROM principals WHERE kind = 'person'").rowcount
    now, arguments, result = db.execute(
        "SELECT t.created_at, a.inline, r.inline FROM tasks t JOIN evidence e ON e.id = evidence_id "
        "JOIN blobs a ON a.sha256 = input_sha256 JOIN blobs r ON r.sha256 = e.sha256 WHERE t.id = ?",
        (model_id,),
    ).fetchone()
    error = jsontext.encode(HubError(Code.UPSTREAM_TIMEOUT, "The upstream did not answer in time.").to_json())
    span = DAY - _KEPT_FOR
    given = {"model": model_id, "count": count, "owners": owners, "first": now - span, "span": span}
    given |= {"arguments": arguments, "result": result, "error": error}
    db.execute(_CALLS, given)
    for table, varied in _COPIES.items():
        columns = [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
        db.execute(
            f"INSERT INTO {table} SELECT {', '.join(varied.get(name, name) for name in columns)} "
            f"FROM {table} CROSS JOIN calls WHERE {_MODEL_ROWS.get(table, 'task_id = :model')} "
            f"AND {_DELIVERED if table == 'evidence' else 'TRUE'}",
            given,
        )
    db.execute(_BLOBS, given)
    db.execute(_EVENTS, given)
