"""The servers that answer a tool call, each behind the same two measurements."""

import sys
from collections.abc import Callable, Mapping

import attrs

from bench.load import Load, Sample, drive, medians
from bench.servers.echo import Echo, mcp_calls, mcp_headers
from bench.servers.hub import Hub, start_hub
from bench.servers.peers import start_contextforge, start_fastmcp
from bench.stage import PROGRAMS, BenchError, Options, Server, Stage, free_port

CONNECTIONS = 32


@attrs.frozen
class Contender:
    server: Server
    load: Load
    upstream: Echo | None = None  # where each request must arrive

    def measure(self, connections: int, seconds: int) -> Sample:
        if self.upstream is None:
            return drive(self.load, connections, seconds)
        before = self.upstream.calls()
        sample = drive(self.load, connections, seconds)
        arrived = self.upstream.calls() - before
        if arrived < sample.answered:
            raise BenchError(
                f"{self.load.url} answered {sample.answered} calls, but the upstream saw {arrived}."
            )
        return sample


def throughputs(
    contenders: Mapping[str, Contender], options: Options, connections: int = CONNECTIONS
) -> dict[str, float]:
    """Requests a second under concurrency, after a warm-up."""
    for contender in contenders.values():
        contender.measure(connections, 1)
    return medians(
        contenders, lambda one: one.measure(connections, options.seconds).per_second, options.rounds
    )


def latencies(contenders: Mapping[str, Contender], options: Options) -> dict[str, float]:
    """The median milliseconds that a lone caller waits."""
    return medians(contenders, lambda one: one.measure(1, options.seconds).p50_ms, options.rounds)


def _floor(stage: Stage, echo: Echo) -> Contender:
    port = free_port()
    server = stage.start("floor", [sys.executable, PROGRAMS / "floor.py", str(port)], port)
    return Contender(server, mcp_calls(f"{server.url}/mcp", "echo", mcp_headers("unchecked")))


def _hub(stage: Stage, echo: Echo, door: Callable[[Hub, str], Load]) -> Contender:
    hub = start_hub(stage)
    hub.add_provider("echo", echo.url)
    return Contender(hub.server, door(hub, "echo.echo"), echo)


CONTENDERS: Mapping[str, Callable[[Stage, Echo], Contender]] = {
    "floor": _floor,
    "hub": lambda stage, echo: _hub(stage, echo, Hub.mcp_calls),
    "hub-v1": lambda stage, echo: _hub(stage, echo, Hub.v1_calls),
    "fastmcp": lambda stage, echo: Contender(*start_fastmcp(stage, echo), echo),
    "contextforge": lambda stage, echo: Contender(*start_contextforge(stage, echo), echo),
}
USUAL = ("floor", "hub", "hub-v1", "fastmcp")
