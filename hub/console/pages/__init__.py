"""Which page answers which address. Every module here lists its `PAGES`."""

import pkgutil
import secrets
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Literal

from attrs import frozen
from quart import Response

from hub import links
from hub.api import downloads
from hub.console import fields
from hub.console.visit import Visit
from hub.operations.context import Operation, invoke


@frozen
class Page:
    path: str  # under /console, with `<fields>`
    respond: Callable[[Visit], Awaitable[Response]]
    method: Literal["GET", "POST"] = "GET"
    public: bool = False
    streamed: bool = False  # the body is not a form: the page reads it, and the CSRF token is in a header


def shown(path: str, template: str, *, public: bool = False) -> Page:
    return Page(path, lambda visit: visit.render(template), public=public)


def form(name: str, operation: Operation, *, then: str | None = None, shows: str | None = None) -> Page:
    """Invoke the operation with what a form sent, and go back to the form's page.

    `then` leads elsewhere: a path that takes the reply's `{fields}`. `shows` is a template for a `reply` that can be
    seen only once. A change that waits for a decision leads to its request.
    """

    async def respond(visit: Visit) -> Response:
        request = {"idempotencyKey": secrets.token_hex(16)} | fields.request_of(visit.form)
        reply = await invoke(operation, visit.context, request)
        if shows:
            return await visit.render(shows, reply=reply)
        asks = "assets" in reply and reply.get("approvalId")
        path = then or ("/approvals/{approvalId}" if asks else None)
        return visit.redirect(links.ROOT + path.format_map(reply) if path else visit.return_to)

    return Page(f"/do/{name}", respond, "POST")


def download(path: str, operation: Operation) -> Page:
    async def respond(visit: Visit) -> Response:
        request = {**visit.http.args.to_dict(), **visit.path}
        stored = await invoke(operation, visit.context, request, from_text=True)
        return await downloads.respond(visit.hub.db.folder, stored)

    return Page(path, respond)


def all_pages() -> list[Page]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return [page for module in modules for page in module.PAGES]
