"""Which revision of MCP a request is in, and what its client can do."""

from typing import TypeAlias

from attrs import evolve, frozen

from hub.mcp import headers, jsonrpc
from hub.mcp.channel import Outlet
from hub.mcp.jsonrpc import Request, RpcError
from store.jsontext import Json

MODERN = "2026-07-28"  # no handshake: each request introduces its client
OLDEST = "2025-03-26"
HANDSHAKE_REVISIONS = ("2025-11-25", "2025-06-18", OLDEST)
REVISIONS = (MODERN, *HANDSHAKE_REVISIONS)
TASKS = "io.modelcontextprotocol/tasks"

_VERSION = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
_ABOUT = "io.modelcontextprotocol/clientInfo"
_REMEMBERED = 10_000

# With no sessions, a token and a user agent are the nearest thing to one client.
ClientKey: TypeAlias = tuple[str, int]


@frozen
class Client:
    revision: str
    elicitation: frozenset[str] = frozenset()  # the modes in which it can ask its user
    tasks: bool = False
    name: str = ""  # what it calls itself

    @property
    def modern(self) -> bool:
        return self.revision == MODERN


_STRANGERS = {revision: Client(revision) for revision in HANDSHAKE_REVISIONS}


def key_of(token_id: str, outlet: Outlet) -> ClientKey:
    return token_id, hash(outlet.header(b"user-agent"))


class Clients:
    """Remembers handshakes as hints. A client that is forgotten, as by a restart, is merely asked no questions."""

    def __init__(self) -> None:
        self._met: dict[ClientKey, Client] = {}

    def identify(self, key: ClientKey, outlet: Outlet, request: Request) -> Client:
        stated = outlet.header(b"mcp-protocol-version")
        if _VERSION in request.meta and not (stated == request.meta[_VERSION] and stated in _STRANGERS):
            return _introduced(outlet, request, stated)
        if request.method == "initialize":
            return self._meet(key, request)
        if stated == MODERN:
            return _introduced(outlet, request, stated)
        return self._recall(key, stated)

    def _recall(self, key: ClientKey, stated: str) -> Client:
        if stated and stated not in _STRANGERS:
            raise _unsupported(stated)
        met = self._met.get(key)
        if met is None:
            return _STRANGERS[stated or OLDEST]
        return met if stated in ("", met.revision) else evolve(met, revision=stated)

    def _meet(self, key: ClientKey, request: Request) -> Client:
        wanted = request.text("protocolVersion")
        revision = wanted if wanted in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[0]
        modes = _elicitation_modes(request.members("capabilities").get("elicitation"))
        self._met.pop(key, None)
        if len(self._met) >= _REMEMBERED:
            del self._met[next(iter(self._met))]
        name = _name_in(request.params.get("clientInfo"))
        client = self._met[key] = Client(revision, frozenset() if revision == OLDEST else modes, name=name)
        return client


def _introduced(outlet: Outlet, request: Request, stated: str) -> Client:
    version, capabilities = request.meta.get(_VERSION), request.meta.get(_CAPABILITIES)
    if not (isinstance(version, str) and isinstance(capabilities, dict)):
        raise RpcError(jsonrpc.INVALID_PARAMS, f"`_meta` must hold {_VERSION} and {_CAPABILITIES}.", 400)
    if stated != version:
        raise headers.mismatch("MCP-Protocol-Version")
    if version != MODERN:
        raise _unsupported(version)
    headers.check_routing(outlet, request)
    extensions = capabilities.get("extensions")
    modes = _elicitation_modes(capabilities.get("elicitation"))
    tasks = isinstance(extensions, dict) and TASKS in extensions
    return Client(MODERN, modes, tasks, _name_in(request.meta.get(_ABOUT)))


def _name_in(about: Json) -> str:
    name = about.get("name") if isinstance(about, dict) else None
    return name[:100] if isinstance(name, str) else ""


def _elicitation_modes(declared: Json) -> frozenset[str]:
    if not isinstance(declared, dict):
        return frozenset()
    return frozenset(declared.keys() & {"form", "url"} or {"form"})


def _unsupported(version: str) -> RpcError:
    message = f"The hub speaks these revisions of MCP: {', '.join(REVISIONS)}."
    return RpcError(jsonrpc.UNSUPPORTED_VERSION, message, 400, supported=REVISIONS, requested=version[:100])
