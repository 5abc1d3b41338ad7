"""The OpenAPI document, made from the routes and the types of their operations' requests and replies."""

import inspect
import re
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any, get_args, get_origin, is_typeddict

from hub.api.reply_schemas import Components, choices_of
from hub.api.routes import Route
from hub.operations.context import signature_of
from hub.operations.replies import Bare, Download, Listing
from hub.schemas import schema_of
from store.errors import Code, ErrorView
from store.jsontext import JsonObject
from store.shapes import Key

_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_ETAG = {"ETag": {"schema": {"type": "string"}}}
_IF_NONE_MATCH = {"name": "If-None-Match", "in": "header", "schema": {"type": "string"}}
_REPLAYED = {
    "type": "boolean",
    "description": "True in the reply to a write that repeats an idempotency key.",
}
_OAUTH_ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {"error": {"type": "string"}, "error_description": {"type": "string"}},
}


def document(routes: Iterable[Route], url: str) -> JsonObject:
    paths: JsonObject = {}
    components = Components()
    for route in routes:
        if route.method != "WEBSOCKET":
            paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, components)
    refusal = _enveloped("error", components.schema_of(ErrorView))
    oauth_refusal = _json({"anyOf": [_OAUTH_ERROR, refusal["application/json"]["schema"]]})
    description = f"A refusal or a failure. The hub's codes are {', '.join(Code)}."
    return {
        "openapi": "3.1.0",
        "info": {"title": "The hub", "version": version("circle-hub")},
        "servers": [{"url": url}],
        "security": [{"bearer": []}],
        "paths": dict(sorted(paths.items())),
        "components": {
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
            "responses": {
                "Refusal": {"description": description, "content": refusal},
                "OAuthRefusal": {
                    "description": "In OAuth's shape, or in the hub's.",
                    "content": oauth_refusal,
                },
            },
            "schemas": dict(sorted(components.schemas.items())),
        },
    }


def summary_of(route: Route) -> str:
    return route.operation.__name__.strip("_").replace("_", " ").capitalize()


def _operation(route: Route, components: Components) -> JsonObject:
    signature = signature_of(route.operation)
    request = schema_of(signature.request)
    fields, required = request["properties"], request["required"]
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": fields.pop(name)}
        for name in re.findall(r"\{(\w+)\}", route.path)
    ]
    responses = _responses(signature.reply, components)
    if "304" in responses:
        parameters.append(_IF_NONE_MATCH)
    refusal = "OAuthRefusal" if route.path.startswith("/oauth/") else "Refusal"
    operation: JsonObject = {
        "operationId": "_".join(re.findall(r"[a-z0-9]+", f"{route.method} {route.path}".lower())),
        "summary": summary_of(route),
        "description": inspect.getdoc(route.operation) or "",
        "parameters": parameters,
        "responses": responses | {"default": {"$ref": f"#/components/responses/{refusal}"}},
    }
    if route.method == "POST" and route.max_body is not None:
        fields.setdefault("idempotencyKey", schema_of(Key))
        if not (signature.own_key or signature.public):
            for shape in filter(is_typeddict, choices_of(signature.reply)):
                components.schemas[shape.__name__]["properties"].setdefault("deduplicated", _REPLAYED)
        body = request | {"required": [name for name in required if name in fields]}
        operation["requestBody"] = {"required": bool(body["required"]), "content": _json(body)}
    else:
        parameters += [
            {"name": name, "in": "query", "required": name in required, "schema": schema}
            for name, schema in fields.items()
        ]
        if route.method == "POST":
            operation["requestBody"] = {"content": _BYTES}
    return operation | ({"security": []} if signature.public else {})


def _responses(reply: Any, components: Components) -> JsonObject:
    if reply is Download:  # generators of clients know the first media type as a file, and not the second
        return {
            "200": {"description": "The bytes, in their own media type.", "content": _BYTES | {"*/*": {}}}
        }
    match get_origin(reply), get_args(reply):
        case _, (_, Bare(media_type, shape, status)):
            content = {media_type: {"schema": components.schema_of(shape)}}
            return {str(status): {"description": "The content, with no envelope.", "content": content}}
        case origin, (item,) if origin in (list, Listing):
            content = _enveloped("data", {"type": "array", "items": components.schema_of(item)})
            return {
                "200": {"description": "The list.", "headers": _ETAG, "content": content},
                "304": {"description": "The list is still the one with that ETag.", "headers": _ETAG},
            }
    return {"200": {"description": "The reply.", "content": _enveloped("data", components.schema_of(reply))}}


def _enveloped(key: str, schema: JsonObject) -> JsonObject:
    return _json({"type": "object", "required": [key], "properties": {key: schema}})


def _json(schema: JsonObject) -> JsonObject:
    return {"application/json": {"schema": schema}}
