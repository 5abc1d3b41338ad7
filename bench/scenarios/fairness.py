"""What a lone caller waits while another scope has a hanging provider, and then a backlog of 10,000 tasks."""

import time

from bench.contenders import CONNECTIONS
from bench.load import drive
from bench.servers.echo import start_echo
from bench.servers.hub import Hub, start_hub
from bench.stage import BenchError, Stage
from bench.table import Column, Table

BACKLOG = 10_000


def run(stage: Stage) -> Table:
    seconds, echo, holding = stage.options.seconds, start_echo(stage), start_echo(stage)
    hub = start_hub(stage, {"HUB_MAX_QUEUED_TASKS": str(3 * BACKLOG)})
    hub.add_provider("echo", echo.url)
    calls = hub.mcp_calls("echo.echo")
    hub.approve(hub.api("POST", "/scopes", {"name": "busy", "administrator": "admin"})["approvalId"])
    hub.add_provider("held", holding.url, scope="busy")
    drive(calls, CONNECTIONS, 2)
    waits = {"alone": drive(calls, 1, seconds).p50_ms}

    holding.hold(True)
    hand_overs, queued = hub.hand_overs("held.echo", scope="busy"), 0
    while queued < BACKLOG:
        queued += drive(hand_overs, CONNECTIONS, 1).answered
    waits["hanging provider"] = drive(calls, 1, seconds).p50_ms

    holding.hold(False)
    waits["draining backlog"] = drive(calls, 1, seconds).p50_ms
    if not _has_backlog(hub):
        raise BenchError("The backlog was gone before the measurement ended. Use fewer seconds.")

    while _has_backlog(hub):
        time.sleep(0.1)
    # The better of before and after, since a slow baseline would flatter the others.
    waits["alone"] = min(waits["alone"], drive(calls, 1, seconds).p50_ms)
    return Table(
        "Fairness between scopes", [Column("p50 ms,\n1 conn.", waits, decimals=2, against=["alone"])]
    )


def _has_backlog(hub: Hub) -> bool:
    return bool(hub.api("GET", "/tasks?scope=busy&limit=1&phase=queued"))
