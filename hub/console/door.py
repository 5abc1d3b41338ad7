"""The way into every page: find it, learn who asks, check a form's origin, and word a refusal."""

from collections.abc import Mapping
from functools import cache

from attrs import evolve
from quart import Request, Response
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, MapAdapter, Rule

from hub import web
from hub.console import cookies, fields
from hub.console.pages import Page, all_pages
from hub.console.visit import Visit, security_policy
from hub.services import Hub
from store.errors import Code, HubError, not_found

_FORM_GROWTH = 3  # percent-encoding at most triples what an ordinary body holds
_HEADERS = {
    "content-security-policy": security_policy(),
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}


async def respond(hub: Hub, http: Request, path: str) -> Response:
    held = cookies.held(hub, http)
    cookie = held or cookies.anonymous()
    visit = Visit(hub, http, cookie, cookies.person(hub, cookie), {}, {})
    try:
        page, path_fields = _find(http.method, path)
        visit = evolve(visit, path=path_fields, form=await _form(hub, http, page))
        response = await _answer(page, visit)
    except Exception as error:
        await web.discard(http.body)
        response = await _refused(visit, web.as_refusal(error))
    # Another site's POST arrives without the cookie, and must not replace it.
    if held is None and http.method == "GET" and response.mimetype == "text/html" and response.content_length:
        cookies.keep(hub, response, cookie)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


async def _answer(page: Page, visit: Visit) -> Response:
    if not (page.public or visit.caller):
        if visit.scripted or "text/event-stream" in visit.http.headers.get("accept", ""):
            raise HubError(Code.UNAUTHENTICATED, "Your sign-in has expired. Sign in again, then repeat this.")
        return await visit.render("sign_in.html")
    if page.method == "POST":
        given = visit.http.headers.get("x-csrf") or visit.form.get("_csrf", "")
        cookies.require_own_form(visit.http, visit.cookie, given)
    return await page.respond(visit)


def _find(method: str, path: str) -> tuple[Page, Mapping[str, str]]:
    try:
        return _addresses().match(f"/{path}", method)
    except HTTPException:
        raise not_found("such page") from None


@cache
def _addresses() -> MapAdapter:
    rules = [Rule(page.path, endpoint=page, methods=[page.method]) for page in all_pages()]
    return Map(rules, merge_slashes=False).bind("")


async def _form(hub: Hub, http: Request, page: Page) -> dict[str, str]:
    if page.method == "GET" or page.streamed:
        return {}
    limit = _FORM_GROWTH * hub.settings.max_body_bytes
    return fields.of_body(await web.read_body(hub, http.body, http.content_length, limit))


async def _refused(visit: Visit, error: HubError) -> Response:
    response = await visit.render("refusal.html", error.code.status, error=error.to_json())
    response.headers.update(web.refusal_headers(error))
    return response
