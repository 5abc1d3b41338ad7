"""The OpenAPI document, made from the routes and the request records that they parse."""

import inspect
import re
from collections.abc import Iterable
from importlib.metadata import version

from hub.api.routes import Route
from hub.operations.context import signature_of
from hub.schemas import schema_of
from store.errors import Code
from store.jsontext import JsonObject
from store.shapes import Key

_ERROR = {
    "type": "object",
    "required": ["code", "category", "message", "details", "retryable"],
    "properties": {
        "code": {"type": "string", "description": f"A hook's own code, or one of: {', '.join(Code)}."},
        "category": {"type": "string"},
        "message": {"type": "string"},
        "details": {"type": "object"},
        "retryable": {"type": "boolean"},
    },
}


def document(routes: Iterable[Route], url: str) -> JsonObject:
    paths: JsonObject = {}
    for route in routes:
        if route.method != "WEBSOCKET":
            paths.setdefault(route.path, {})[route.method.lower()] = _operation(route)
    refusal = {"type": "object", "required": ["error"], "properties": {"error": _ERROR}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "The hub", "version": version("circle-hub")},
        "servers": [{"url": url}],
        "security": [{"bearer": []}],
        "paths": dict(sorted(paths.items())),
        "components": {
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
            "responses": {"Refusal": {"description": "A refusal or a failure.", "content": _json(refusal)}},
        },
    }


def summary_of(route: Route) -> str:
    return route.operation.__name__.strip("_").replace("_", " ").capitalize()


def _operation(route: Route) -> JsonObject:
    signature = signature_of(route.operation)
    request = schema_of(signature.request)
    fields, required = request["properties"], request["required"]
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": fields.pop(name)}
        for name in re.findall(r"\{(\w+)\}", route.path)
    ]
    operation: JsonObject = {
        "operationId": "_".join(re.findall(r"[a-z0-9]+", f"{route.method} {route.path}".lower())),
        "summary": summary_of(route),
        "description": inspect.getdoc(route.operation) or "",
        "parameters": parameters,
        "responses": {
            "200": {"description": 'The reply: {"data": …}, unless it is a download or a stream.'},
            "default": {"$ref": "#/components/responses/Refusal"},
        },
    }
    if route.method == "POST" and route.max_body is not None:
        fields.setdefault("idempotencyKey", schema_of(Key))
        body = request | {"required": [name for name in required if name in fields]}
        operation["requestBody"] = {"required": bool(body["required"]), "content": _json(body)}
    else:
        parameters += [
            {"name": name, "in": "query", "required": name in required, "schema": schema}
            for name, schema in fields.items()
        ]
        if route.method == "POST":
            operation["requestBody"] = {"content": {"application/octet-stream": {}}}
    return operation | ({"security": []} if signature.public else {})


def _json(schema: JsonObject) -> JsonObject:
    return {"application/json": {"schema": schema}}
