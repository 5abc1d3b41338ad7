"""Holding the hub to its OpenAPI document, more strictly than the document holds a client."""

from fnmatch import fnmatch
from functools import cache

import jsonschema_rs
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule

from hub.api import openapi
from hub.api.routes import all_routes
from store import jsontext


@cache
def document():
    """Here no key may be undeclared, unless its shape says so."""

    def closed(node):
        if isinstance(node, list):
            return [closed(each) for each in node]
        if not isinstance(node, dict):
            return node
        shut = {"additionalProperties": False} if node.get("type") == "object" else {}
        return shut | {key: closed(value) for key, value in node.items()}

    return closed(openapi.document(all_routes(), "http://hub.test"))


def check(response):
    try:
        path, _ = _router().match(response.request.url.path, response.request.method)
    except HTTPException:  # such as /mcp, or a page of the console
        return
    method, status = response.request.method.lower(), str(response.status_code)
    if method == "head":
        return
    replies = document()["paths"][path][method]["responses"]
    assert response.is_error or status in replies, f"{method} {path} answered {status}"
    if status == "304":
        return
    sent = response.headers["content-type"].partition(";")[0]
    validator = _validator(path, method, None if response.is_error else status, sent)
    if validator:
        faults = validator.iter_errors(jsontext.decode(response.content, 512))
        shown = [f"{'/'.join(map(str, fault.instance_path))}: {fault.message[:2000]}" for fault in faults]
        assert not shown, f"{method} {path} differs from its description: {shown}"


@cache
def _router():
    rules = [
        Rule(path.replace("{", "<").replace("}", ">"), endpoint=path, methods=list(methods))
        for path, methods in document()["paths"].items()
    ]
    return Map(rules, merge_slashes=False).bind("")


@cache
def _validator(path, method, status, sent):
    """None for bytes, text and JSON that is opaque."""
    components = document()["components"]
    replies = document()["paths"][path][method]["responses"]
    refusal = components["responses"][replies["default"]["$ref"].rpartition("/")[2]]
    contents = replies.get(status, refusal)["content"]
    assert any(fnmatch(sent, media_type) for media_type in contents), f"{method} {path} sent {sent}"
    schema = contents.get(sent, {}).get("schema", {})
    if schema.get("type") != "object" and "anyOf" not in schema:
        return None
    return jsonschema_rs.validator_for(schema | {"components": components}, validate_formats=True)
