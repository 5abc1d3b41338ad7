"""The upstream that every gateway forwards to, and the requests that call its tool."""

import json
import time
from collections.abc import Mapping

import attrs

from bench.load import Load
from bench.stage import PROGRAMS, Stage, free_port

REVISION = "2025-11-25"
ARGUMENTS = {"text": "call-<n>"}
ECHOED_NUMBER = '"echo:call%-(%d+)"'


@attrs.frozen
class Echo:
    _stage: Stage
    _base: str

    @property
    def url(self) -> str:
        return f"{self._base}/mcp"

    def calls(self) -> int:
        """How many calls have arrived, once those still on their way through a gateway have."""
        before = -1
        while (now := int(self._stage.request("GET", f"{self._base}/calls").text)) != before:
            before = now
            time.sleep(0.1)
        return now

    def effects(self) -> dict[str, int]:
        return dict(self._stage.request("GET", f"{self._base}/effects").json())

    def hold(self, holding: bool) -> None:
        self._stage.request("POST", f"{self._base}/hold/{'on' if holding else 'off'}")


def start_echo(stage: Stage, tools: int = 1) -> Echo:
    port = free_port()
    return Echo(stage, stage.start("echo", ["node", PROGRAMS / "echo.cjs", str(port), str(tools)], port).url)


def mcp_headers(bearer: str) -> dict[str, str]:
    return {
        "Authorization": f"Bearer {bearer}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": REVISION,
    }


def mcp_calls(url: str, tool: str, headers: Mapping[str, str]) -> Load:
    """`tools/call` requests, each of whose replies must carry its own id and its own text."""
    params = json.dumps({"name": tool, "arguments": ARGUMENTS})
    body = f'{{"jsonrpc": "2.0", "id": <n>, "method": "tools/call", "params": {params}}}'
    return Load(url, headers, body, number=ECHOED_NUMBER, expected='"id":%s*<n>%D')
