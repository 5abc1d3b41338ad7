"""One timed request through any door, which its label names.

| Label | Door |
|---|---|
| `POST /v1/tasks/{id}/cancel`, `GET /console/tasks/{id}` | A route, a form or a page |
| `MCP hub.submit`, `MCP resources/read` | A control tool or a method |
| `hub credential set {id} < {credential}` | A command, and the words that it reads as lines |

Fields fill the label's braces and make the request. Those that start with `_` are not sent: `_token` stands in for the
administrator's, `_body` for the encoded fields, and `_least` is the fewest bytes that a right reply has.
"""

import re
from collections.abc import Mapping
from typing import Any, TypeAlias
from urllib.parse import urlencode, urlsplit

from bench.servers.echo import mcp_headers
from bench.servers.hub import Hub
from bench.stage import BenchError
from bench.stopwatch import line_to, time_python
from hub.console.cookies import csrf_token
from hub.mcp.clients import MODERN, TASKS
from hub.mcp.control import CONTROLS
from store import jsontext

Fields: TypeAlias = Mapping[str, Any]

_WITH_HANDSHAKE = ("initialize", "ping")
_EVADED = re.compile(
    rb'"deduplicated":true|/do/sign-in"'
)  # a replay, or the sign-in page in place of another


def send(hub: Hub, label: str, fields: Fields) -> tuple[float, bytes]:
    """The milliseconds until it had succeeded, and what it answered."""
    door, _, target = label.partition(" ")
    token = fields.get("_token", hub.admin_token)
    if door == "hub":
        command, _, typed = target.format_map(fields).partition(" < ")
        taken, printed = time_python(
            hub, "-m", "hub", *command.split(), typed="\n".join(typed.split()), token=token
        )
        reply = printed.encode()
    else:
        given = {name: value for name, value in fields.items() if not name.startswith("_")}
        if door == "MCP":
            request = _over_mcp(target, given, token)
        else:
            given = {name: value for name, value in given.items() if f"{{{name}}}" not in target}
            headers, body = (_form if target.startswith("/console/") else _json)(hub, given, token)
            request = (
                target.format_map(fields),
                headers,
                fields.get("_body", body) if door == "POST" else None,
            )
        with line_to(hub) as line:
            line.time("/healthz", {})  # so that connecting is not timed
            taken, reply = line.time(*request)
        if door == "MCP":
            require_result(label, reply)
    if len(reply) < fields.get("_least", 0) or _EVADED.search(reply):
        raise BenchError(f"{label} did not do its whole job: {reply[:300]!r}")
    return taken, reply


def short(label: str) -> str:
    """For a table: a command without its arguments, and a query without its values."""
    return re.sub(r"( [-{@<].*|=.*|\?{.*)", "", label)


def cookie(hub: Hub, token: str) -> dict[str, str]:
    return {"Cookie": f"hub{urlsplit(hub.server.url).port}={token}"}


def rpc(method: str, params: Fields, token: str) -> tuple[dict[str, str], bytes]:
    """The headers and body of an MCP request, in the newest revision that has its method."""
    headers, params = mcp_headers(token), dict(params)
    if method not in _WITH_HANDSHAKE:
        subject = params.get("name") or params.get("uri") or params.get("taskId")
        headers |= {"MCP-Protocol-Version": MODERN, "Mcp-Method": method}
        headers |= {"Mcp-Name": subject} if subject else {}
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": MODERN,
            "io.modelcontextprotocol/clientCapabilities": {"extensions": {TASKS: {}}},
        }
    return headers, jsontext.encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


def require_result(label: str, reply: bytes) -> None:
    if jsontext.decode(reply).get("result", {"isError": True}).get("isError"):
        raise BenchError(f"{label} answered {reply[:300]!r}")


def _over_mcp(name: str, given: Fields, token: str) -> tuple[str, dict[str, str], bytes | None]:
    if name not in CONTROLS:
        return "/mcp", *rpc(name, given, token)
    arguments = {CONTROLS[name].id_as if field == "id" else field: value for field, value in given.items()}
    return "/mcp", *rpc("tools/call", {"name": name, "arguments": arguments}, token)


def _json(_: Hub, given: Fields, token: str) -> tuple[dict[str, str], bytes]:
    return {"Authorization": f"Bearer {token}"}, jsontext.encode(given)


def _form(hub: Hub, given: Fields, token: str) -> tuple[dict[str, str], bytes]:
    headers = cookie(hub, token) | {"X-CSRF": csrf_token(token)}
    return headers, urlencode({"_fixed": jsontext.encode(given)}).encode()
