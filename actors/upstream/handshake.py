"""Find out which era of MCP a server speaks, and agree on a version."""

import trio

from actors.upstream import messages
from actors.upstream.session import CAPABILITIES, CLIENT, MODERN, Session
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import JsonObject

HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
PROBE_SECONDS = 2.0  # some older servers never answer a request that precedes `initialize`

_NOT_ABOUT_THE_ERA = (Code.SOURCE_LOGIN_EXPIRED, Code.SOURCE_UNREACHABLE, Code.RATE_LIMITED)


async def negotiate(session: Session, *, probe: bool) -> None:
    """Try the modern revision first, as its specification asks, then the handshake of the older ones."""
    description = await _probe_or_initialize(session) if probe else await _initialize(session)
    declared = jsontext.member(description, "capabilities")
    session.lacks = {each for each in ("prompts", "resources") if jsontext.member(declared, each) is None}
    await session.begin(jsontext.member(description, "capabilities", "tools", "listChanged") is True)


async def _probe_or_initialize(session: Session) -> JsonObject:
    with trio.move_on_after(PROBE_SECONDS) as patience:
        if description := await _probe(session):
            return description
    try:
        return await _initialize(session)
    except HubError:
        # The probe may have gone unanswered only because a modern server was slow to start.
        if (
            patience.cancelled_caught
            and not session.broken.is_set()
            and (description := await _probe(session))
        ):
            return description
        raise


async def _probe(session: Session) -> JsonObject | None:
    session.version = MODERN
    try:
        description = await session.ask("server/discover", {})
    except HubError as error:
        if error.code in _NOT_ABOUT_THE_ERA:
            raise
        return None
    versions = description.get("supportedVersions")
    return description if isinstance(versions, list) and MODERN in versions else None


async def _initialize(session: Session) -> JsonObject:
    session.version = None
    offer = {"protocolVersion": HANDSHAKE_VERSIONS[0], "capabilities": CAPABILITIES, "clientInfo": CLIENT}
    description = await session.ask("initialize", offer)
    if (version := description.get("protocolVersion")) not in HANDSHAKE_VERSIONS:
        what = "speaks a version of MCP that the hub does not"
        raise messages.failure(session.target, Code.RUNTIME_FAILED, what, str(version))
    session.version = version
    return description
