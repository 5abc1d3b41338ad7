"""Handed-over tasks, from HTTP to a real upstream and to their end, against no-op DBOS workflows."""

import time
from functools import partial

from bench.contenders import CONNECTIONS
from bench.load import Load, drive, medians
from bench.servers.echo import Echo, start_echo
from bench.servers.hub import Hub, start_hub
from bench.servers.peers import install
from bench.stage import PROGRAMS, BenchError, Stage, output_of
from bench.table import Column, Table

_DBOS_TASKS_A_SECOND = 400  # about: it only sizes the batch


def run(stage: Stage) -> Table:
    options, echo, hub = stage.options, start_echo(stage), start_hub(stage)
    hub.add_provider("echo", echo.url)
    contenders = {
        "hub": partial(_hub_rate, hub, echo, hub.hand_overs("echo.echo"), options.seconds),
        "dbos": partial(_dbos_rate, stage),
    }
    rates = medians(contenders, lambda measure: measure(), options.rounds)
    return Table(
        f"Hand-overs: medians of {options.rounds} rounds", [Column("completed/s", rates, against=["dbos"])]
    )


def _hub_rate(hub: Hub, echo: Echo, load: Load, seconds: int) -> float:
    before, started = echo.calls(), time.perf_counter()
    accepted = drive(load, CONNECTIONS, seconds).answered
    while any(hub.api("GET", f"/tasks?limit=1&phase={phase}") for phase in ("queued", "running")):
        time.sleep(0.01)
    elapsed = time.perf_counter() - started
    if echo.calls() - before < accepted or hub.api("GET", "/tasks?limit=1&phase=failed"):
        raise BenchError("Some of the tasks that the hub accepted were not delivered.")
    return accepted / elapsed


def _dbos_rate(stage: Stage) -> float:
    python, tasks = install(stage, "dbos==3.9.0") / "python", _DBOS_TASKS_A_SECOND * stage.options.seconds
    return float(
        output_of([python, PROGRAMS / "dbos_tasks.py", stage.scratch("dbos") / "dbos.db", str(tasks)])
    )
