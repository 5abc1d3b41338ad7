"""Every route, form, control tool and command that writes, on a small store and on a large one."""

from functools import partial

from bench import doors, writes
from bench.load import medians
from bench.props import Prepare, Props
from bench.servers.echo import start_echo
from bench.stage import BenchError, Stage
from bench.stores import both
from bench.table import Table, compared


def run(stage: Stage) -> Table:
    if untimed := writes.untimed():
        raise BenchError(f"Neither timed nor excused in bench/writes/: {', '.join(untimed)}.")
    echo = start_echo(stage)
    stores = {name: Props(stage, store.hub, echo) for name, store in both(stage, echo).items()}
    rows = {
        doors.short(label): medians(stores, partial(_time, label, prepare), rounds)
        for table, rounds in ((writes.WRITES, stage.options.rounds), (writes.UPKEEP, 1))
        for label, prepare in table.items()
    }
    return compared("Writes as the store grows: milliseconds", rows)


def _time(label: str, prepare: Prepare, props: Props) -> float:
    return doors.send(props.hub, label, prepare(props))[0]
