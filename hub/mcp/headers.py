"""The headers that must agree with a request's body, and the origins that may send one."""

import base64
from decimal import Decimal
from urllib.parse import urlsplit

from actors.upstream.headers import Mirrors, find_mirrors
from actors.upstream.session import SUBJECTS
from hub.mcp import jsonrpc
from hub.mcp.channel import Outlet
from hub.mcp.jsonrpc import Request, RpcError
from store import jsontext
from store.addresses import is_loopback
from store.database import Reader, cached
from store.errors import HubError
from store.jsontext import Bulk, Json
from store.providers.pinned import Tool

_SUBJECTS = SUBJECTS | dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId")


def own_origins(url: str) -> frozenset[str]:
    """The hub's origin as browsers write it. On loopback, each name of this machine's loopback counts."""
    address = urlsplit(url)
    host = address.hostname or ""
    hosts = {f"[{host}]" if ":" in host else host}
    if is_loopback(host):
        hosts |= {"localhost", "127.0.0.1", "[::1]"}
    usual = address.port in (None, 443 if address.scheme == "https" else 80)
    return frozenset(f"{address.scheme}://{name}{'' if usual else f':{address.port}'}" for name in hosts)


def check_routing(outlet: Outlet, request: Request) -> None:
    if outlet.header(b"mcp-method") != request.method:
        raise mismatch("Mcp-Method")
    subject = request.params.get(_SUBJECTS.get(request.method, ""))
    if isinstance(subject, str) and _value(outlet, "Mcp-Name") != subject:
        raise mismatch("Mcp-Name")


def check_mirrors(db: Reader, outlet: Outlet, tool: Tool, arguments: Bulk) -> None:
    """A proxy may have routed by the arguments that the tool's schema has clients copy into headers."""
    for name, path in _mirrors(db, tool).items():
        if not _stands_for(_value(outlet, header := f"Mcp-Param-{name}"), jsontext.member(arguments, *path)):
            raise mismatch(header)


def mismatch(header: str) -> RpcError:
    return RpcError(jsonrpc.HEADER_MISMATCH, f"The {header} header is missing or differs from the body.", 400)


@cached()
def _mirrors(db: Reader, tool: Tool) -> Mirrors:
    return find_mirrors(tool.definition["inputSchema"])


def _value(outlet: Outlet, header: str) -> str:
    value = outlet.header(header.lower().encode())
    if not value.isascii():
        raise mismatch(header)
    if not (value.startswith("=?base64?") and value.endswith("?=")):
        return value
    try:
        return base64.b64decode(value[9:-2], validate=True).decode()
    except ValueError:
        raise mismatch(header) from None


def _stands_for(text: str, value: Json) -> bool:
    if not isinstance(value, int | float | Decimal):
        return text == (value if isinstance(value, str) else "")
    try:
        return jsontext.canonical(jsontext.decode(text)) == jsontext.canonical(value)
    except HubError:
        return False
