"""The small and the large store that scenarios compare. Beside their calls, a bot has run a tenth as often."""

from base64 import b64encode
from collections.abc import Mapping

import attrs

from bench import history, reads
from bench.props import Props
from bench.servers.echo import Echo
from bench.servers.hub import Hub
from bench.stage import Stage
from store import jsontext, shapes
from store.ids import MINUTE
from store.runs.delivery import Output, Report

_TASK_ID = "'tsk_' || serial"
# By table: the column that finds the model's rows, and what differs from them.
_COPIES: Mapping[str, tuple[str, Mapping[str, str]]] = {
    "tasks": ("id", {"id": _TASK_ID, "created_at": "instant", "updated_at": "instant"}),
    "blobs": ("task_id", {"task_id": _TASK_ID}),
    "tokens": (
        "(SELECT task_id FROM runs WHERE token_id = id)",
        {"id": "'tok_' || serial", "sha256": "serial"},
    ),
    "runs": ("task_id", {"task_id": _TASK_ID, "token_id": "'tok_' || serial"}),
    "bot_runs": ("task_id", {"id": "'brn_' || serial", "task_id": _TASK_ID, "created_at": "instant"}),
    "materials": (
        "task_id",
        {"record_id": "'rec_' || serial", "id": "'art_' || serial", "task_id": _TASK_ID},
    ),
}
_RUNS = """
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT ?2),
timed AS (SELECT n, ?3 - (?2 - n + 1) * ?4 AS instant FROM numbers)
SELECT instant, printf('%011x%014x', instant, n) AS serial FROM timed
"""


@attrs.define
class Store:
    hub: Hub
    names: Mapping[str, str]  # for the braces of what `reads` lists


def both(stage: Stage, echo: Echo) -> dict[str, Store]:
    return {name: with_tasks(stage, echo, tasks) for name, tasks in history.SIZES.items()}


def with_tasks(stage: Stage, echo: Echo, tasks: int) -> Store:
    hub = history.hub_with(stage, echo, tasks)
    names = reads.furnish(hub, echo)
    model_id = _run_bot(Props(stage, hub, echo), names)
    hub.server.kill()
    with history.transaction(hub) as tx:
        for table, (task_id, varied) in _COPIES.items():
            columns = [
                varied.get(name, name) for name in tx.values("SELECT name FROM pragma_table_info(?)", table)
            ]
            copies = f"SELECT {', '.join(columns)} FROM {table} CROSS JOIN ({_RUNS}) WHERE {task_id} = ?1"
            tx.run(f"INSERT INTO {table} {copies}", model_id, tasks // 10, tx.now, MINUTE)
        # Reads start from the far end where they can, since a page there is the hardest to find.
        oldest = tx.value("SELECT min(id) FROM bot_runs")
    return Store(history.restarted(stage, hub), names | {"oldestRun": oldest, "longAgo": oldest[4:]})


def _run_bot(props: Props, names: Mapping[str, str]) -> str:
    """Once, to its end, with this process as the worker. It gives the task's id."""
    bot, worker = {"id": names["bot"]}, {"_token": names["workerToken"]}
    props.post("/bots/{id}/activate", bot)
    props.post("/bots/{id}/events", props.event(bot))
    order = props.post("/leases/claim", worker | {"waitMs": 5000, "runs": True})["order"]
    lease, written = worker | {"fence": order["fence"]}, b"All is well.\n"
    props.post("/leases/start", lease)
    props.post("/leases/note", lease | {"step": {"kind": "loaded", "harness": "codex", "version": "1.0"}})
    report = Report("Done.", (Output("report.txt", written, jsontext.sha256(written)),))
    props.post("/leases/report", lease | {"result": b64encode(jsontext.encode(shapes.dump(report))).decode()})
    return str(order["taskId"])
