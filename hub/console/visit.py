"""One request to the console, and what a page can do with it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import field, frozen
from quart import Request, Response

from hub import links
from hub.console import cookies, rendering
from hub.console.reading import Reading
from hub.operations.context import Context, Visitor
from hub.services import Hub
from store.identity import callers
from store.identity.callers import Caller

_OWN_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")
_SELF = "'self'"


@frozen
class Visit:
    hub: Hub
    http: Request
    cookie: str = field(repr=False)
    caller: Caller | None
    path: Mapping[str, str]  # the `<fields>` of the page's path
    form: Mapping[str, str] = field(repr=False)  # what a POST sent

    @property
    def context(self) -> Context:
        if self.caller is None:
            raise callers.unauthenticated()
        return Context(self.hub, self.caller)

    @property
    def visitor(self) -> Visitor:
        return Visitor(self.hub, self.http.remote_addr or "")

    @property
    def scripted(self) -> bool:
        """The console's script asks, and will put the answer into the page that is open."""
        return "x-console" in self.http.headers

    @property
    def return_to(self) -> str:
        """This page or, for a form, the page that it was on. It is always an address of this hub."""
        if self.http.method == "POST":
            return own_address(self.form.get("_back", ""))
        query = self.http.query_string.decode("latin-1")
        return own_address(f"{self.http.path}?{query}".removesuffix("?"))

    async def render(
        self, template: str, /, status: int = 200, form_targets: Sequence[str] = (), **values: Any
    ) -> Response:
        """`form_targets` are the other origins to which the answer to one of the page's forms may redirect."""
        given = {
            "csrf": cookies.csrf_token(self.cookie),
            "here": self.return_to,
            "query": self.http.args.to_dict(),
            "hub_url": self.hub.url,
            "settings": self.hub.settings,
            "me": self.caller,
        }
        if self.caller:
            given |= Reading(self.context).for_templates()
        html = await rendering.render(template, {**self.path, **given, **values})
        headers = {"content-security-policy": security_policy(form_targets)}
        return Response(html, status, headers, content_type="text/html; charset=utf-8")

    def redirect(self, address: str) -> Response:
        return Response(b"", 204 if self.scripted else 303, {"location": address})

    def signed_in(self, token: str, return_to: str) -> Response:
        """Hand a session's token to the browser, and send it on."""
        response = self.redirect(own_address(return_to))
        cookies.keep(self.hub, response, token)
        return response


def own_address(address: str) -> str:
    return address if _OWN_ADDRESS.fullmatch(address) else f"{links.ROOT}/work"


def security_policy(form_targets: Sequence[str] = ()) -> str:
    return (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        f"base-uri 'none'; frame-ancestors 'none'; form-action {' '.join([_SELF, *form_targets])}"
    )
