"""The MCP endpoint against FastMCP's proxy: calls in both eras, and lists of one tool and of many."""

import json

import attrs

from bench.contenders import CONNECTIONS, CONTENDERS, Contender, throughputs
from bench.servers.echo import Echo, start_echo
from bench.stage import Stage
from bench.table import Column, Table

MODERN = "2026-07-28"
MANY_TOOLS = 500


def run(stage: Stage) -> Table:
    one, many = _gateways(stage, start_echo(stage)), _gateways(stage, start_echo(stage, MANY_TOOLS))
    loads = {
        "calls,\n2025": one,
        "calls,\n2026": {name: _in_the_modern_era(each) for name, each in one.items()},
        "lists\nof 1": {name: _listing(each, "echo") for name, each in one.items()},
    }
    rates = {title: throughputs(each, stage.options) for title, each in loads.items()}
    # With all the connections, FastMCP would finish no long list within a measurement.
    long_lists = {name: _listing(each, f"echo{MANY_TOOLS - 1}") for name, each in many.items()}
    rates[f"lists of {MANY_TOOLS},\n1 conn."] = throughputs(long_lists, stage.options, connections=1)
    return Table(
        f"MCP requests a second on {CONNECTIONS} connections",
        [Column(title, figures, against=["fastmcp"]) for title, figures in rates.items()],
    )


def _gateways(stage: Stage, echo: Echo) -> dict[str, Contender]:
    return {
        name: CONTENDERS[name](stage, echo) for name in ("hub", "fastmcp") if name in stage.options.contenders
    }


def _in_the_modern_era(contender: Contender) -> Contender:
    load = contender.load
    meta = {
        "io.modelcontextprotocol/protocolVersion": MODERN,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    tool = json.loads(load.body.replace("<n>", "0"))["params"]["name"]
    headers = {name: value for name, value in load.headers.items() if name != "Mcp-Session-Id"}
    headers |= {"MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/call", "Mcp-Name": tool}
    body = load.body.replace('"params": {', f'"params": {{"_meta": {json.dumps(meta)}, ')
    return attrs.evolve(contender, load=attrs.evolve(load, headers=headers, body=body))


def _listing(contender: Contender, last_tool: str) -> Contender:
    body = '{"jsonrpc": "2.0", "id": <n>, "method": "tools/list"}'
    load = attrs.evolve(contender.load, body=body, number='"id":%s*(%d+)', expected=f'{last_tool}"')
    return Contender(contender.server, load)
