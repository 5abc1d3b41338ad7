"""Signing a terminal in from a browser, on this machine or another, by a code that both show."""

from typing import Annotated, Literal, TypedDict

from attrs import field, frozen
from msgspec import Meta

from actors.allowances import Rate
from actors.identity import device_logins
from actors.identity.device_logins import DeviceLogin
from hub import links
from hub.oauth import addresses
from hub.operations import sessions
from hub.operations.context import Context, Visitor
from hub.operations.sessions import TenantSession
from store.errors import Code, HubError
from store.identity import accounts, tokens
from store.identity.roles import Action, TokenKind
from store.ids import MINUTE, SECOND, Timestamp, rfc3339
from store.shapes import Line

_STARTS = Rate(60, 10 * MINUTE, "sign-ins")


@frozen
class Start:
    fresh: bool = False


@frozen
class Wait:
    device_code: Line = field(repr=False)
    wait_ms: Annotated[int, Meta(ge=0, le=30_000)] = 0


class TerminalCodes(TypedDict):
    deviceCode: str
    userCode: str
    verificationUri: str
    verificationUriComplete: str
    expiresAt: Timestamp


class TerminalSession(TenantSession):
    status: Literal["complete"]


class TerminalPending(TypedDict):
    status: Literal["pending"]


async def start(visitor: Visitor, request: Start) -> TerminalCodes:
    visitor.spend(_STARTS)
    login = visitor.hub.device_logins.start(visitor.address, fresh=request.fresh)
    page = visitor.hub.url + links.ROOT + addresses.TERMINAL
    return {
        "deviceCode": login.device_code,
        "userCode": login.user_code,
        "verificationUri": page,
        "verificationUriComplete": f"{page}?code={login.user_code}",
        "expiresAt": rfc3339(login.started_at + device_logins.LIFE),
    }


async def finish(visitor: Visitor, request: Wait) -> TerminalSession | TerminalPending:
    hub, token = visitor.hub, tokens.mint(TokenKind.SESSION)
    allowed_by = await hub.device_logins.outcome(request.device_code, request.wait_ms / SECOND)
    if allowed_by is None:
        return {"status": "pending"}
    tenant = await hub.writer.submit(accounts.sign_in_terminal, allowed_by, token, visitor.address)
    return {**sessions.opened(hub, token), "status": "complete", "tenant": tenant}


def may_decide(context: Context, login: DeviceLogin) -> bool:
    """Only after signing in anew, or else one session could beget the next for ever."""
    return tokens.proved_since(context.db, context.caller, login.started_at)


def decide(context: Context, user_code: str, *, allow: bool) -> None:
    context.caller.require(Action.MANAGE_OWN)
    login = context.hub.device_logins.undecided(user_code)
    if not may_decide(context, login):
        raise HubError(Code.FORBIDDEN_ACTION, "Open the terminal's link, and sign in again first.")
    login.allowed_by = context.caller.token_id if allow else None
    login.decided.set()
