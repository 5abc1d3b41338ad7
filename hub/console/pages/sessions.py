"""Signing in, joining and signing out."""

from quart import Response

from hub.console import cookies, fields
from hub.console.pages import Page, shown
from hub.console.visit import Visit
from hub.operations import sessions
from hub.operations.context import Operation, invoke


def _opens_session(name: str, operation: Operation) -> Page:
    async def respond(visit: Visit) -> Response:
        session = await invoke(operation, visit.visitor, fields.request_of(visit.form))
        return visit.signed_in(session["token"], visit.return_to)

    return Page(f"/do/{name}", respond, "POST", public=True)


async def _sign_out(visit: Visit) -> Response:
    await invoke(sessions.logout, visit.context, {})
    response = visit.redirect("/")
    cookies.keep(visit.hub, response, cookies.anonymous())
    return response


PAGES = [
    shown("/invitation", "invitation.html", public=True),
    _opens_session("sign-in", sessions.login),
    _opens_session("join", sessions.accept_invitation),
    Page("/do/sign-out", _sign_out, "POST"),
]
