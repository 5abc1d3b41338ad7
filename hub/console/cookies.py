"""The console's one cookie, and the proof that a form came from one of its pages.

The cookie holds a session token or, before signing in, a random value. A page's CSRF token is derived from it.
"""

import hmac
import secrets
from urllib.parse import urlsplit

from quart import Request, Response

from hub.services import Hub
from store.errors import Code, HubError
from store.identity import callers
from store.identity.callers import Caller
from store.identity.roles import TokenKind


def held(hub: Hub, http: Request) -> str | None:
    return http.cookies.get(_name(hub)) or None


def anonymous() -> str:
    return secrets.token_urlsafe(32)


def keep(hub: Hub, response: Response, value: str) -> None:
    """Lax, so that a link from a chat or an OAuth client finds the person signed in. No GET changes anything."""
    response.set_cookie(_name(hub), value, httponly=True, samesite="Lax", secure=is_secure(hub))


def person(hub: Hub, cookie: str) -> Caller | None:
    """An agent's token in the cookie signs nobody in."""
    try:
        caller = callers.authenticate(hub.db, cookie, hub.clock())
    except HubError:
        return None
    return caller if caller.token_kind is TokenKind.SESSION else None


def csrf_token(cookie: str) -> str:
    return hmac.new(cookie.encode(), b"csrf", "sha256").hexdigest()


def require_own_form(http: Request, cookie: str, given: str) -> None:
    # A page on another port of this host can plant a cookie, but cannot make the browser call it our origin.
    same_origin = http.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if not (same_origin and hmac.compare_digest(given.encode(), csrf_token(cookie).encode())):
        message = "This form is out of date, or came from another site. Nothing was done. Reload the page."
        raise HubError(Code.FORBIDDEN_ACTION, message)


def is_secure(hub: Hub) -> bool:
    return hub.url.startswith("https:")


def _name(hub: Hub) -> str:
    """Browsers share cookies between ports, and two hubs on one host must not sign each other's users out."""
    return f"{'__Host-' * is_secure(hub)}hub{urlsplit(hub.url).port or ''}"
