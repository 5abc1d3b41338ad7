"""Every route, form, control tool and command that writes, on a small store and on a large one."""

from functools import partial

from bench import doors, history, reads, writes
from bench.load import medians
from bench.props import Prepare, Props
from bench.servers.echo import start_echo
from bench.stage import BenchError, Stage
from bench.table import Table, compared


def run(stage: Stage) -> Table:
    if untimed := writes.untimed():
        raise BenchError(f"Neither timed nor excused in bench/writes/: {', '.join(untimed)}.")
    echo, stores = start_echo(stage), {}
    for name, size in history.SIZES.items():
        reads.furnish(hub := history.hub_with(stage, echo, size), echo)
        stores[name] = Props(stage, hub, echo)
    rows = {
        doors.short(label): medians(stores, partial(_time, label, prepare), rounds)
        for table, rounds in ((writes.WRITES, stage.options.rounds), (writes.UPKEEP, 1))
        for label, prepare in table.items()
    }
    return compared("Writes as the store grows: milliseconds", rows)


def _time(label: str, prepare: Prepare, props: Props) -> float:
    return doors.send(props.hub, label, prepare(props))[0]
