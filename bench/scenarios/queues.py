"""The work queues and a page of notifications, in a small store and in a large one."""

from bench import history
from bench.contenders import Contender, latencies
from bench.load import Load
from bench.servers.echo import Echo, start_echo
from bench.servers.hub import Hub, start_hub
from bench.stage import Stage
from bench.table import Column, Table

SIZES = {"10,000 tasks": 10_000, "1,000,000 tasks": 1_000_000}
PEOPLE = 20
READS = {
    "queues": ("/v1/queues", '"failed":{"count":[1-9]'),
    "notifications": ("/v1/notifications?limit=100", '"hasMore":true'),
}


def run(stage: Stage) -> Table:
    echo = start_echo(stage)
    hubs = {name: _hub_with(stage, echo, size) for name, size in SIZES.items()}
    columns = []
    for what, (path, expected) in READS.items():
        readers = {
            name: Contender(
                hub.server,
                Load(
                    hub.server.url + path, {"Authorization": f"Bearer {hub.admin_token}"}, expected=expected
                ),
            )
            for name, hub in hubs.items()
        }
        columns.append(Column(f"{what},\np50 ms", latencies(readers, stage.options), 2, list(SIZES)[:1]))
    return Table("Reads as the store grows", columns)


def _hub_with(stage: Stage, echo: Echo, tasks: int) -> Hub:
    hub = start_hub(stage)
    hub.add_provider("echo", echo.url)
    call = hub.api(
        "POST", "/tools/echo.echo/call", {"arguments": {"text": "1"}, "idempotencyKey": "the-model"}
    )
    hub.server.kill()
    history.add_people(hub, PEOPLE - 1)
    history.add_tasks(hub, call["taskId"], tasks)
    return history.restarted(stage, hub)
