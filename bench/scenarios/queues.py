"""The work queues and a page of notifications, in a small store and in a large one."""

from bench import history
from bench.contenders import Contender, latencies
from bench.history import SIZES
from bench.load import Load
from bench.servers.echo import start_echo
from bench.stage import Stage
from bench.table import Column, Table

READS = {
    "queues": ("/v1/queues", '"failed":{"count":[1-9]'),
    "notifications": ("/v1/notifications?limit=100", '"hasMore":true'),
}


def run(stage: Stage) -> Table:
    echo = start_echo(stage)
    hubs = {name: history.hub_with(stage, echo, size) for name, size in SIZES.items()}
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
