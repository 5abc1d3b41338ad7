"""The console's pages, in a small store and in a large one."""

import sqlite3
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from bench import history
from bench.contenders import Contender, latencies
from bench.load import Load
from bench.scenarios.queues import PEOPLE, SIZES
from bench.servers.echo import Echo, start_echo
from bench.servers.hub import Hub, start_hub
from bench.stage import Stage
from bench.table import Column, Table
from store.folder import DataFolder

PAGES = """
    work work?phase=failed work?queue=exceptions tasks/{taskId} approvals approvals/{approvalId} skills
    assets/{providerId} tools tools/echo.echo connect materials materials?q=echo evidence/{evidenceId} resources
    resources/providers resources/providers/{providerId} resources/workers resources/operations settings
    settings/scopes settings/policy settings/tokens settings/credentials settings/audit
""".split()  # noqa: SIM905


def run(stage: Stage) -> Table:
    echo = start_echo(stage)
    hubs = {name: _hub_with(stage, echo, size) for name, size in SIZES.items()}
    times = {
        page: latencies(
            {name: _reader(hub, page.format_map(ids)) for name, (hub, ids) in hubs.items()}, stage.options
        )
        for page in PAGES
    }
    small, large = SIZES
    columns = [Column(f"{name},\np50 ms", {page: times[page][name] for page in PAGES}, 1) for name in SIZES]
    ratios = {page: times[page][large] / times[page][small] for page in PAGES}
    return Table("Pages as the store grows", [*columns, Column("ratio", ratios, 2)])


def _reader(hub: Hub, page: str) -> Contender:
    cookie = {"Cookie": f"hub{urlsplit(hub.server.url).port}={hub.admin_token}"}
    return Contender(hub.server, Load(f"{hub.server.url}/console/{page}", cookie, expected="Needs me"))


def _hub_with(stage: Stage, echo: Echo, tasks: int) -> tuple[Hub, dict[str, Any]]:
    hub = start_hub(stage)
    hub.add_provider("echo", echo.url)
    call = hub.api(
        "POST", "/tools/echo.echo/call", {"arguments": {"text": "1"}, "idempotencyKey": "the-model"}
    )
    ids = call | hub.api("GET", "/approvals")[0] | {"taskId": call["taskId"]}
    ids["providerId"] = hub.api("GET", "/providers")[0]["id"]
    hub.server.kill()
    history.add_people(hub, PEOPLE - 1)
    history.add_tasks(hub, call["taskId"], tasks)
    _add_traces(hub, call["taskId"])
    return history.restarted(stage, hub), ids


def _add_traces(hub: Hub, model_id: str) -> None:
    """Give each copied task an operation and an audit entry of its own, which the charts and the audit read."""
    with closing(sqlite3.connect(DataFolder(hub.data).database)) as db, db:
        db.execute("PRAGMA cache_size = -500000")
        db.execute(
            "INSERT INTO operations (id, task_id, revision_id, leased_at, dispatched_at, ended_at) "
            "SELECT o.id, t.id, o.revision_id, created_at, created_at, created_at + created_at % 50 "
            "FROM tasks t CROSS JOIN operations o ON o.fence = t.fence WHERE t.id <> ? ORDER BY t.id",
            (model_id,),
        )
        db.execute("UPDATE tasks SET fence = o.fence FROM operations o WHERE o.task_id = tasks.id")
        db.execute(
            "INSERT INTO audit (at, scope_id, principal_id, action, subject, task_id, facts) "
            "SELECT created_at, scope_id, principal_id, 'tool.call', tool, id, x'7b7d' FROM tasks WHERE tool NOT NULL"
        )
