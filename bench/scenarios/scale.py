"""Calls, a start and every read, on a small store and on a large one."""

import statistics
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial

from bench import doors, history, reads
from bench.contenders import CONNECTIONS, Contender, throughputs
from bench.load import medians
from bench.servers.echo import Echo, start_echo
from bench.servers.hub import Hub
from bench.stage import Stage
from bench.stopwatch import line_to, time_python
from bench.stores import Store, both
from bench.table import Table, compared
from store.database import Reader
from store.folder import DataFolder

REQUESTS = 9  # of one read in one round


def run(stage: Stage) -> Table:
    echo, rounds = start_echo(stage), stage.options.rounds
    stores = both(stage, echo)
    measures: dict[str, Callable[[Store], float]] = {
        **{f"GET {path}": partial(_route, path) for path in reads.paths(reads.routes("GET"))},
        **{f"MCP {label}": partial(_method, label) for label in reads.METHODS},
        **{f"hub {command}": partial(_command, command) for command in reads.COMMANDS},
        "hub --help, times `import trio`": partial(_against_trio, "--help"),
        "hub tools, times `import trio`": partial(_against_trio, "tools"),
        "start": partial(_start, stage),
    }
    rows = {row: medians(stores, measure, rounds) for row, measure in measures.items()}
    rows |= _calls(stage, echo, stores)
    return compared("As the store grows: milliseconds, unless a row says otherwise", rows)


def _route(path: str, store: Store) -> float:
    headers = {"Authorization": f"Bearer {store.hub.admin_token}"}
    with line_to(store.hub) as line:
        return statistics.median(line.time(path.format_map(store.names), headers)[0] for _ in range(REQUESTS))


def _method(label: str, store: Store) -> float:
    headers, body = reads.message(label, store.hub.admin_token, store.names)
    with line_to(store.hub) as line:
        timed = [line.time("/mcp", headers, body) for _ in range(REQUESTS)]
    for _, reply in timed:
        doors.require_result(label, reply)
    return statistics.median(taken for taken, _ in timed)


def _command(command: str, store: Store) -> float:
    return time_python(store.hub, "-m", "hub", *command.format_map(store.names).split())[0]


def _against_trio(command: str, store: Store) -> float:
    return _command(command, store) / time_python(store.hub, "-c", "import trio")[0]


def _start(stage: Stage, store: Store) -> float:
    """After a crash, until it has answered."""
    store.hub.server.kill()
    began = time.perf_counter()
    store.hub = history.restarted(stage, store.hub)
    store.hub.api("GET", "/whoami")
    return (time.perf_counter() - began) * 1000


def _calls(stage: Stage, echo: Echo, stores: Mapping[str, Store]) -> dict[str, dict[str, float]]:
    hubs = {name: store.hub for name, store in stores.items()}
    before = {name: _tasks_and_bytes(hub) for name, hub in hubs.items()}
    callers = {name: Contender(hub.server, hub.mcp_calls("echo.echo"), echo) for name, hub in hubs.items()}
    rates, disk = throughputs(callers, stage.options), {}
    for name, hub in hubs.items():
        hub.server.kill()
        tasks, size = _tasks_and_bytes(hub)
        disk[name] = (size - before[name][1]) / (tasks - before[name][0])
    return {f"tools/call a second, {CONNECTIONS} conn.": rates, "bytes of disk a call": disk}


def _tasks_and_bytes(hub: Hub) -> tuple[int, int]:
    with closing(Reader(DataFolder(hub.data))) as db:
        [(tasks, size)] = db.rows(
            "SELECT (SELECT max(fence) FROM operations), (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
    return tasks, size
