"""Resident memory over 100,000 calls."""

from bench.contenders import CONNECTIONS
from bench.load import drive
from bench.servers.echo import start_echo
from bench.servers.hub import start_hub
from bench.stage import Stage
from bench.table import Column, Table

MARKS = (10_000, 50_000, 100_000)


def run(stage: Stage) -> Table:
    hub = start_hub(stage)
    hub.add_provider("echo", start_echo(stage).url)
    load, answered, memory = hub.mcp_calls("echo.echo"), 0, {}
    for mark in MARKS:
        while answered < mark:
            answered += drive(load, CONNECTIONS, 2).answered
        memory[f"{mark:,} calls"] = hub.server.resident_megabytes()
    return Table(
        "Memory over time", [Column("resident\nMB", memory, decimals=1, against=[next(iter(memory))])]
    )
