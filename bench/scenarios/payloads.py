"""Large arguments and results through each door, against FastMCP, and what they cost a caller beside them."""

import json
import secrets
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import attrs

from bench.contenders import CONNECTIONS, CONTENDERS, Contender, latencies, throughputs
from bench.load import Sample, drive, medians
from bench.servers.echo import ARGUMENTS, mcp_headers, start_echo
from bench.servers.hub import Hub, start_hub
from bench.stage import BenchError, Stage
from bench.stopwatch import line_to, time_python
from bench.table import Column, Table

SIZES = {"1 KB": 1000, "1 MB": 1_000_000, "16 MB": 16_000_000}
_LINE = json.dumps('The "gateway" answered in 12 ms, and wrote src/größe.py.\n', ensure_ascii=False)[1:-1]
_RECORD = '{"id":4711,"name":"gateway","load":0.25,"tags":["a","b"]},'


@attrs.frozen
class Payload:
    """More members for a call's arguments, and the least that its reply may weigh."""

    members: bytes
    reply_bytes: int = 0

    def send(self, door: Callable[[bytes], tuple[float, bytes]]) -> float:
        """Each call has a text of its own, so that neither its arguments nor its result are ever stored already."""
        text = secrets.token_hex().encode()
        taken, reply = door(b'{"text":"%b",%b}' % (text, self.members))
        if b"echo:%b" % text not in reply or len(reply) < self.reply_bytes:
            raise BenchError(f"A call was answered with {len(reply):,} bytes: {reply[:300]!r}")
        return taken


def _repeated(piece: str, size: int) -> bytes:
    return piece.encode() * (size // len(piece.encode()))


KINDS: Mapping[str, Callable[[int], Payload]] = {
    "text in": lambda size: Payload(b'"more":"%b"' % _repeated(_LINE, size)),
    "records in": lambda size: Payload(b'"more":[%b]' % _repeated(_RECORD, size)[:-1]),
    "text out": lambda size: Payload(b'"fill":%d' % size, size * 9 // 10),  # printed, it has no escapes
}


def run(stage: Stage) -> Table:
    hub, options = start_hub(stage), stage.options
    # Two upstreams, so that a wait at one is not blamed on the hub. With a credential, each result is searched for it.
    for provider in ("large", "small"):
        hub.add_provider(provider, start_echo(stage).url, credential=secrets.token_urlsafe())
    doors = {"/mcp": partial(_mcp, hub), "/v1": partial(_v1, hub), "hub call": partial(_cli, stage, hub)}
    columns = []
    for kind, of_size in KINDS.items():
        calls = {
            f"{name}, {label}": partial(of_size(size).send, door)
            for label, size in SIZES.items()
            for name, door in doors.items()
        }
        figures = medians(calls, lambda call: call(), options.rounds)
        beside = _beside(hub, of_size(max(SIZES.values())), options.seconds * options.rounds)
        figures |= {
            "a call beside those, p50": beside.p50_ms,
            "a call beside those, longest": beside.longest_ms,
        }
        columns.append(Column(f"{kind},\nms", figures, 1))
    gateways = _with_large_results(stage)
    return Table(
        "Large arguments (in) and results (out)",
        [
            *columns,
            Column(f"1 MB out/s,\n{CONNECTIONS} conn.", throughputs(gateways, options)),
            Column("1 MB out,\np50 ms", latencies(gateways, options), 1),
        ],
    )


def _mcp(hub: Hub, arguments: bytes) -> tuple[float, bytes]:
    body = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"large.echo","arguments":%b}}'
    with line_to(hub) as line:
        return line.time("/mcp", mcp_headers(hub.admin_token), body % arguments)


def _v1(hub: Hub, arguments: bytes) -> tuple[float, bytes]:
    body = b'{"idempotencyKey":"%b","arguments":%b}' % (secrets.token_hex().encode(), arguments)
    with line_to(hub) as line:
        return line.time("/v1/tools/large.echo/call", mcp_headers(hub.admin_token), body)


def _cli(stage: Stage, hub: Hub, arguments: bytes) -> tuple[float, bytes]:
    (file := stage.folder / "arguments.json").write_bytes(arguments)
    taken, printed = time_python(hub, "-m", "hub", "call", "large.echo", f"@{file}")
    return taken, printed.encode()


def _beside(hub: Hub, payload: Payload, seconds: int) -> Sample:
    """What a lone caller sees while another sends this again and again."""
    with ThreadPoolExecutor() as pool:
        small = pool.submit(drive, hub.mcp_calls("small.echo"), 1, seconds)
        while not small.done():
            payload.send(partial(_mcp, hub))
        return small.result()


def _with_large_results(stage: Stage) -> dict[str, Contender]:
    echo = start_echo(stage)
    gateways: dict[str, Contender] = {}
    filled = json.dumps(ARGUMENTS | {"fill": SIZES["1 MB"]})
    for name in ("hub", "fastmcp"):
        if name in stage.options.contenders:
            usual = CONTENDERS[name](stage, echo)
            body = usual.load.body.replace(json.dumps(ARGUMENTS), filled)
            load = attrs.evolve(usual.load, body=body, least_bytes=SIZES["1 MB"])
            gateways[name] = attrs.evolve(usual, load=load)
    return gateways
