"""The console's pages, in a small store and in a large one."""

from bench import doors, reads
from bench.contenders import Contender, latencies
from bench.load import Load
from bench.servers.echo import start_echo
from bench.stage import Stage
from bench.stores import Store, both
from bench.table import Table, compared


def run(stage: Stage) -> Table:
    stores, pages = both(stage, start_echo(stage)), reads.paths(reads.pages("GET"))
    times = {
        page: latencies({name: _reader(store, page) for name, store in stores.items()}, stage.options)
        for page in pages
    }
    return compared("Pages as the store grows: median milliseconds", times)


def _reader(store: Store, path: str) -> Contender:
    hub, page = store.hub, path.format_map(store.names)
    _, first = doors.send(hub, f"GET {page}", {})  # the first request compiles the page's templates
    load = Load(hub.server.url + page, doors.cookie(hub, hub.admin_token), least_bytes=len(first) * 9 // 10)
    return Contender(hub.server, load)
