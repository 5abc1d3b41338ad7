"""A call with an OAuth access token against the same call with an agent token, on one hub."""

from bench.contenders import CONNECTIONS, Contender, latencies, throughputs
from bench.props import Props
from bench.servers.echo import mcp_calls, mcp_headers, start_echo
from bench.servers.hub import start_hub
from bench.stage import Stage
from bench.table import Column, Table


def run(stage: Stage) -> Table:
    echo, hub = start_echo(stage), start_hub(stage)
    hub.add_provider("echo", echo.url)
    with_oauth = mcp_calls(
        f"{hub.server.url}/mcp", "echo.echo", mcp_headers(Props(stage, hub, echo).oauth_token()["token"])
    )
    contenders = {
        "agent token": Contender(hub.server, hub.mcp_calls("echo.echo"), echo),
        "OAuth token": Contender(hub.server, with_oauth, echo),
    }
    baseline = ["agent token"]
    return Table(
        "Tool calls by kind of token",
        [
            Column(
                f"a second,\n{CONNECTIONS} connections", throughputs(contenders, stage.options), 0, baseline
            ),
            Column("median ms,\n1 connection", latencies(contenders, stage.options), 2, baseline),
        ],
    )
