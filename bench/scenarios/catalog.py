"""A large catalog: what it costs a call, and how fast a client learns that it has not changed."""

import attrs

from bench.contenders import CONNECTIONS, CONTENDERS, Contender, throughputs
from bench.load import Load
from bench.servers.echo import start_echo
from bench.servers.hub import start_hub
from bench.stage import BenchError, Stage
from bench.table import Column, Table

PROVIDERS = 100
TOOLS_EACH = 50


def run(stage: Stage) -> Table:
    echo, hub = start_echo(stage, TOOLS_EACH), start_hub(stage)
    for number in range(PROVIDERS):
        hub.add_provider(f"p{number}", echo.url)
    url, headers = f"{hub.server.url}/v1/tools", hub.agent_headers()
    listing = stage.request("GET", url, None, headers)
    if (listed := len(listing.json()["data"])) != PROVIDERS * TOOLS_EACH:
        raise BenchError(f"The catalog has {listed} tools.")

    large = Contender(hub.server, hub.mcp_calls("p0.echo"), echo)
    unchanged = Load(url, headers | {"If-None-Match": listing.headers["etag"]}, status=304)
    small = CONTENDERS["hub"](stage, start_echo(stage))
    calls = throughputs({"1 tool": small, f"{listed:,} tools": large}, stage.options)
    polls = throughputs(
        {
            "floor": CONTENDERS["floor"](stage, echo),
            "304": attrs.evolve(large, load=unchanged, upstream=None),
        },
        stage.options,
    )
    return Table(
        f"{listed:,} tools from {PROVIDERS} providers, {CONNECTIONS} connections",
        [Column("calls/s", calls, against=["1 tool"]), Column("requests/s", polls, against=["floor"])],
    )
