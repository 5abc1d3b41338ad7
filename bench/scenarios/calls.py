"""A tool call through each contender: throughput, a lone caller's wait, and memory after both."""

from bench.contenders import CONNECTIONS, CONTENDERS, latencies, throughputs
from bench.servers.echo import start_echo
from bench.stage import Stage
from bench.table import Column, Table


def run(stage: Stage) -> Table:
    options, echo = stage.options, start_echo(stage)
    contenders = {name: CONTENDERS[name](stage, echo) for name in options.contenders}
    rates = throughputs(contenders, options)
    waits = latencies(contenders, options)
    memory = {name: contender.server.resident_megabytes() for name, contender in contenders.items()}
    return Table(
        f"Tool calls: medians of {options.rounds} rounds of {options.seconds} s",
        [
            Column(f"calls/s,\n{CONNECTIONS} conn.", rates, against=["fastmcp", "floor"]),
            Column("p50 ms,\n1 conn.", waits, decimals=2, against=["fastmcp"]),
            Column("resident\nMB", memory, against=["fastmcp"]),
        ],
    )
