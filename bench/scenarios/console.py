"""The console's pages, in a small store and in a large one."""

from bench import doors, history, reads
from bench.contenders import Contender, latencies
from bench.load import Load
from bench.servers.echo import start_echo
from bench.servers.hub import Hub
from bench.stage import Stage
from bench.table import Table, compared


def run(stage: Stage) -> Table:
    echo = start_echo(stage)
    hubs = {name: history.hub_with(stage, echo, size) for name, size in history.SIZES.items()}
    names = {name: reads.furnish(hub, echo) for name, hub in hubs.items()}
    times = {
        page: latencies(
            {name: _reader(hub, page.format_map(names[name])) for name, hub in hubs.items()}, stage.options
        )
        for page in reads.paths(reads.pages("GET"))
    }
    return compared("Pages as the store grows: median milliseconds", times)


def _reader(hub: Hub, page: str) -> Contender:
    _, first = doors.send(hub, f"GET {page}", {})  # the first request compiles the page's templates
    load = Load(hub.server.url + page, doors.cookie(hub, hub.admin_token), least_bytes=len(first) * 9 // 10)
    return Contender(hub.server, load)
