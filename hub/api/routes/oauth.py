"""The routes that OAuth defines. They answer in its own shapes, without the API's envelope."""

from typing import Annotated, TypeAlias
from urllib.parse import parse_qs

import msgspec
from quart import Response, request

from actors.allowances import Rate
from hub import web
from hub.api.routes import Route
from hub.oauth import addresses
from hub.operations.context import Visitor
from hub.operations.replies import Bare
from hub.operations.sessions import NoFields
from store import jsontext
from store.errors import Code, HubError
from store.ids import DAY, MINUTE
from store.jsontext import JsonObject
from store.oauth import clients
from store.oauth.clients import Description

_Standard: TypeAlias = Annotated[Response, Bare("application/json", JsonObject)]

_REGISTRATIONS = Rate(60, 10 * MINUTE, "registrations")
_MAX_BODY_BYTES = 16 * 1024


async def describe_hub(visitor: Visitor, _: NoFields) -> _Standard:
    return _bare(addresses.of_resource(visitor.hub.url, ""))


async def describe_endpoint(visitor: Visitor, _: NoFields) -> _Standard:
    return _bare(addresses.of_resource(visitor.hub.url, "/mcp"))


async def describe_server(visitor: Visitor, _: NoFields) -> _Standard:
    hub = visitor.hub
    return _bare(addresses.of_server(hub.url, metadata_documents=bool(hub.settings.oauth_client_hosts)))


async def register(
    visitor: Visitor, _: NoFields
) -> Annotated[Response, Bare("application/json", JsonObject, 201)]:
    """Whatever a client asks for, it is registered as a public one, and the reply tells it so."""
    hub = visitor.hub
    visitor.spend(_REGISTRATIONS)
    try:
        description = msgspec.json.decode(await _body(visitor), type=Description)
        client = await hub.writer.submit(clients.register, description, hub.settings.max_unused_oauth_clients)
    except (ValueError, RecursionError) as error:
        return _bare({"error": "invalid_client_metadata", "error_description": str(error)}, 400)
    except HubError as error:
        if error.code is not Code.INVALID_PAYLOAD:
            raise
        return _bare({"error": "invalid_redirect_uri", "error_description": error.message}, 400)
    registered = {
        "client_id": client.id,
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": "none",
        "grant_types": addresses.GRANT_TYPES,
        "response_types": ["code"],
        "scope": addresses.SCOPE,
    }
    return _bare(registered, 201)


async def trade(visitor: Visitor, _: NoFields) -> _Standard:
    from hub.oauth import protocol

    hub = visitor.hub
    answer = await hub.writer.submit(
        protocol.trade, hub.url, await _form(visitor), hub.settings.oauth_days * DAY
    )
    return _bare(answer.body, answer.status)


async def revoke(visitor: Visitor, _: NoFields) -> _Standard:
    from hub.oauth import protocol

    answer = await visitor.hub.writer.submit(protocol.revoke, visitor.hub.url, await _form(visitor))
    return _bare(answer.body, answer.status)


async def _body(visitor: Visitor) -> bytes:
    return await web.read_body(visitor.hub, request.body, request.content_length, _MAX_BODY_BYTES)


async def _form(visitor: Visitor) -> dict[str, list[str]]:
    return parse_qs((await _body(visitor)).decode(errors="replace"))


def _bare(body: JsonObject, status: int = 200) -> Response:
    headers = {"content-type": "application/json", "cache-control": "no-store"}
    return Response(jsontext.encode(body), status, headers)


ROUTES = [
    Route("GET", addresses.RESOURCE_METADATA, describe_hub),
    Route("GET", f"{addresses.RESOURCE_METADATA}/mcp", describe_endpoint),
    Route("GET", addresses.SERVER_METADATA, describe_server),
    Route("POST", addresses.REGISTER, register, max_body=None),
    Route("POST", addresses.TOKEN, trade, max_body=None),
    Route("POST", addresses.REVOKE, revoke, max_body=None),
]
