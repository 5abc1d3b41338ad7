"""Sign-ins that involve another party: an OAuth client, the identity provider, a terminal or an upstream.

Each page imports its part of `hub.oauth` itself, so that the console does not load Authlib for people who use none.
"""

from typing import TYPE_CHECKING
from urllib.parse import parse_qs

from quart import Response

from hub import links
from hub.console import cookies
from hub.console.pages import Page
from hub.console.visit import Visit, own_address
from hub.oauth import addresses
from hub.operations import credentials, terminals

if TYPE_CHECKING:
    from hub.oauth.trips import Trip


async def _ask_consent(visit: Visit) -> Response:
    from hub.oauth import consent

    return await visit.render("consent.html", question=await consent.question(visit.context, _asked(visit)))


async def _answer_consent(visit: Visit) -> Response:
    from hub.oauth import consent

    scope_name = visit.form.get("scope", "") if "allow" in visit.form else None
    return await _onward(visit, await consent.answer(visit.context, _asked(visit), scope_name))


async def _leave_for_identity_provider(visit: Visit) -> Response:
    from hub.oauth import single_sign_on

    query = visit.http.args
    trip, address = await single_sign_on.start(
        visit.visitor, own_address(query.get("back", "")), fresh="fresh" in query
    )
    return _carrying(visit, "sso", trip, visit.redirect(address))


async def _return_from_identity_provider(visit: Visit) -> Response:
    from hub.oauth import single_sign_on

    trip = _carried(visit, "sso")
    token = await single_sign_on.finish(visit.visitor, trip, visit.http.args)
    return visit.signed_in(token, trip.notes["return_to"])


async def _ask_about_terminal(visit: Visit) -> Response:
    if not (code := visit.http.args.get("code")):
        return await visit.render("terminal.html")
    login = visit.hub.device_logins.undecided(code)
    if visit.caller is None or not terminals.may_decide(visit.context, login):
        return await visit.render("sign_in.html", fresh=login.fresh)
    return await visit.render("terminal.html", code=login.user_code, address=login.address)


async def _answer_terminal(visit: Visit) -> Response:
    allow = "allow" in visit.form
    terminals.decide(visit.context, visit.form.get("code", ""), allow=allow)
    return await visit.render("terminal.html", decided="allowed" if allow else "declined")


async def _offer_upstream(visit: Visit) -> Response:
    provider = credentials.settable(visit.context, visit.path["name"], visit.path["scope"], login=True)
    return await visit.render("upstream_login.html", personal=provider.declaration.credential.personal)


async def _leave_for_upstream(visit: Visit) -> Response:
    from hub.oauth import upstream_login

    trip, address = await upstream_login.start(visit.context, visit.path["name"], visit.path["scope"])
    return _carrying(visit, "upstream", trip, await _onward(visit, address))


async def _return_from_upstream(visit: Visit) -> Response:
    from hub.oauth import upstream_login

    credential = await upstream_login.finish(visit.context, _carried(visit, "upstream"), visit.http.args)
    return await visit.render("upstream_login.html", name=credential["provider"], connected=True)


def _asked(visit: Visit) -> dict[str, list[str]]:
    return parse_qs(visit.http.query_string.decode(errors="replace"))


async def _onward(visit: Visit, address: str) -> Response:
    """Not a redirect: after a form, a browser holds every further redirect to our content security policy."""
    response = await visit.render("onward.html", address=address)
    response.headers["refresh"] = f"0; url={address}"
    return response


def _carrying(visit: Visit, purpose: str, trip: "Trip", response: Response) -> Response:
    """The trip is sealed to the console's cookie, so it is of no use in another browser or session."""
    sealed, secure = trip.sealed(visit.hub.vault, purpose + visit.cookie), cookies.is_secure(visit.hub)
    response.set_cookie(
        f"hub_{purpose}", sealed, path=links.ROOT, httponly=True, samesite="Lax", secure=secure
    )
    cookies.keep(visit.hub, response, visit.cookie)
    return response


def _carried(visit: Visit, purpose: str) -> "Trip":
    from hub.oauth.trips import Trip

    sealed, state = visit.http.cookies.get(f"hub_{purpose}", ""), visit.http.args.get("state", "")
    return Trip.resumed(visit.hub.vault, purpose + visit.cookie, sealed, state, visit.hub.clock())


PAGES = [
    Page(addresses.AUTHORIZE, _ask_consent),
    Page(addresses.AUTHORIZE, _answer_consent, "POST"),
    Page("/sso", _leave_for_identity_provider, public=True),
    Page(addresses.SSO_CALLBACK, _return_from_identity_provider, public=True),
    Page(addresses.TERMINAL, _ask_about_terminal, public=True),
    Page(addresses.TERMINAL, _answer_terminal, "POST"),
    Page("/connect/<scope>/<name>", _offer_upstream),
    Page("/connect/<scope>/<name>", _leave_for_upstream, "POST"),
    Page(addresses.UPSTREAM_CALLBACK, _return_from_upstream),
]
