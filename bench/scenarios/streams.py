"""Notification streams: what idle ones cost, how fast an event reaches many, and a reader that never reads."""

import statistics
import time
from contextlib import ExitStack

from bench import history
from bench.contenders import CONNECTIONS, CONTENDERS, Contender, throughputs
from bench.listeners import OPENINGS, allow_many_sockets, hear, streams
from bench.servers.echo import Echo, start_echo
from bench.servers.hub import Hub, start_hub
from bench.stage import Stage
from bench.table import Column, Table

IDLE_STREAMS = 2000
STREAMS_EACH = 4
SUBSCRIBERS = 1000
FLOOR_REQUESTS = 500
CALLS_TO_FILL_A_SOCKET = 8000  # the kernel holds up to 4 MB for one
NO_STREAMS = "no streams"


def run(stage: Stage) -> Table:
    allow_many_sockets()
    options, echo = stage.options, start_echo(stage)
    floor = throughputs({"floor": CONTENDERS["floor"](stage, echo)}, options)["floor"]
    idle_kb, fan_out_ms = {}, {"floor": FLOOR_REQUESTS / floor * 1000}
    hubs = {name: _peopled_hub(stage, echo) for name in (NO_STREAMS, *OPENINGS)}
    callers = {
        name: Contender(hub.server, hub.mcp_calls("echo.echo"), echo) for name, (hub, _) in hubs.items()
    }
    with ExitStack() as held:
        for transport in OPENINGS:
            hub, tokens = hubs[transport]
            before = hub.server.resident_megabytes()
            held.enter_context(streams(hub, transport, tokens * STREAMS_EACH))
            idle_kb[transport] = (hub.server.resident_megabytes() - before) * 1000 / IDLE_STREAMS
        rates = throughputs(callers, options)
    for transport in OPENINGS:
        fan_out_ms[transport] = _fan_out_ms(*hubs[transport], transport, options.rounds)
    growth = {name: _growth_mb(hubs[name][0], callers[name], name, options.seconds) for name in hubs}
    return Table(
        f"Streams. The floor's time is that of {FLOOR_REQUESTS} requests",
        [
            Column(f"calls/s beside\n{IDLE_STREAMS:,} idle", rates, against=[NO_STREAMS]),
            Column("KB an idle\nstream", idle_kb),
            Column(f"ms to reach\n{SUBSCRIBERS:,}", fan_out_ms, against=["floor"]),
            Column("MB grown,\nunread", growth, decimals=1),
        ],
    )


def _peopled_hub(stage: Stage, echo: Echo) -> tuple[Hub, list[str]]:
    hub = start_hub(stage)
    hub.add_provider("echo", echo.url)
    hub.server.kill()
    tokens = history.add_people(hub, IDLE_STREAMS // STREAMS_EACH)
    return history.restarted(stage, hub), tokens


def _fan_out_ms(hub: Hub, tokens: list[str], transport: str, rounds: int) -> float:
    """From sending the request that causes one event for the whole scope, until the last subscriber has it."""
    task_id, taken = hub.api("GET", "/approvals")[0]["taskId"], []
    with streams(hub, transport, (tokens * STREAMS_EACH)[:SUBSCRIBERS]) as opened:
        for _ in range(rounds):
            started = time.perf_counter()
            hub.api("POST", f"/tasks/{task_id}/assignment", {"assignee": "admin"})
            for stream in opened:
                hear(stream, b'"task.assigned"')
            taken.append((time.perf_counter() - started) * 1000)
    return statistics.median(taken)


def _growth_mb(hub: Hub, caller: Contender, transport: str, seconds: int) -> float:
    """Under calls whose notifications all go to streams that nobody reads, once their sockets are full."""
    with streams(hub, transport, [hub.admin_token] * STREAMS_EACH * (transport != NO_STREAMS)):
        answered = 0
        while answered < CALLS_TO_FILL_A_SOCKET:
            answered += caller.measure(CONNECTIONS, 1).answered
        before = hub.server.resident_megabytes()
        caller.measure(CONNECTIONS, seconds)
        return hub.server.resident_megabytes() - before
