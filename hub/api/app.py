"""The Quart application: each route decodes its request, invokes one operation and encodes the reply."""

from functools import partial
from typing import Any

from quart import Request, Response, has_websocket_context, request, websocket
from quart.wrappers.base import BaseRequestWebsocket
from quart_trio import QuartTrio
from werkzeug.exceptions import HTTPException, MethodNotAllowed
from werkzeug.routing import WebsocketMismatch

from hub import links, web
from hub.api import downloads, responses
from hub.api.routes import Route, all_routes
from hub.operations.context import Context, Visitor, invoke, signature_of
from hub.operations.replies import Download, Listing
from hub.services import Hub
from store.errors import Code, HubError
from store.jsontext import JsonObject


def create_app(hub: Hub) -> QuartTrio:
    app = QuartTrio("hub", static_folder=None)
    # Each route bounds its own body and its own waiting.
    app.config.update(MAX_CONTENT_LENGTH=None, RESPONSE_TIMEOUT=None, PROVIDE_AUTOMATIC_OPTIONS=False)
    app.url_map.merge_slashes = False
    for route in all_routes():
        rule, name = route.path.replace("{", "<").replace("}", ">"), f"{route.method} {route.path}"
        if route.method == "WEBSOCKET":
            app.add_websocket(rule, name, partial(_upgrade, hub, route))
        else:
            app.add_url_rule(rule, name, partial(_respond, hub, route), methods=[route.method])
    for home in ("/", links.ROOT, f"{links.ROOT}/"):
        app.add_url_rule(home, f"home {home}", partial(_console, hub, "work"))
    app.add_url_rule(f"{links.ROOT}/<path:path>", "console", partial(_console, hub), methods=["GET", "POST"])
    app.add_url_rule("/healthz", "health", _health)
    app.register_error_handler(HTTPException, _unrouted)
    return app


async def _respond(hub: Hub, route: Route, /, **path: str) -> Response:
    http: Request = request._get_current_object()  # type: ignore[attr-defined]
    try:
        who = _identify(hub, route, http)
        body = await _json_body(hub, route, http)
        fields = {**_query(http), **(body or {}), **path}
        reply = await invoke(route.operation, who, fields, from_text=body is None)
        return await _encode(hub, http, reply)
    except Exception as error:
        await web.discard(http.body)
        return responses.refusal(web.as_refusal(error))


async def _upgrade(hub: Hub, route: Route, /, **path: str) -> Response | None:
    try:
        await invoke(
            route.operation, _identify(hub, route, websocket), _query(websocket) | path, from_text=True
        )
    except HubError as error:
        return responses.refusal(error)
    return None


def _identify(hub: Hub, route: Route, http: BaseRequestWebsocket) -> Context | Visitor:
    if signature_of(route.operation).public:
        return Visitor(hub, http.remote_addr or "")
    return Context(hub, web.caller_of(hub, http.headers.get("authorization", "")))


def _query(http: BaseRequestWebsocket) -> JsonObject:
    return http.args.to_dict() if http.query_string else {}


async def _json_body(hub: Hub, route: Route, http: Request) -> JsonObject | None:
    if route.method != "POST" or route.max_body is None:
        return None
    text = await web.read_body(hub, http.body, http.content_length, route.max_body(hub.settings))
    body = await web.parse_body(hub, text or b"{}", signature_of(route.operation).bulk)
    if not isinstance(body, dict):
        raise HubError(Code.INVALID_PAYLOAD, "The body must be a JSON object.")
    return body


async def _encode(hub: Hub, http: Request, reply: Any) -> Response:
    match reply:
        case Response():
            return reply
        case Download():
            return await downloads.respond(hub.db.folder, reply)
        case Listing() | list():
            items = reply if isinstance(reply, Listing) else Listing.of(reply)
            return responses.listing(items, http.headers.get("if-none-match", ""))
        case _:
            return responses.data(reply)


async def _console(hub: Hub, /, path: str) -> Response:
    from hub.console import door  # a hub whose pages nobody opens never pays for them

    return await door.respond(hub, request._get_current_object(), path)  # type: ignore[attr-defined]


async def _health() -> Response:
    return responses.data({"status": "ok"})


async def _unrouted(error: Exception) -> Response:
    if getattr(error, "code", None) == 500:
        return responses.refusal(web.as_refusal(error))
    if has_websocket_context():
        return responses.refusal(HubError(Code.TARGET_NOT_FOUND, "There is no websocket at this address."))
    await web.discard(request.body)
    if isinstance(error, WebsocketMismatch):
        return responses.refusal(HubError(Code.INVALID_PAYLOAD, "This route takes only a websocket."))
    if isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or []))
        response = responses.refusal(HubError(Code.METHOD_NOT_ALLOWED, f"This route takes only {allowed}."))
        response.headers["allow"] = allowed
        return response
    return responses.refusal(HubError(Code.TARGET_NOT_FOUND, "There is no such route. The API is under /v1."))
