from quart import Response

from hub.api import openapi
from hub.api.routes import Route, all_routes
from hub.operations.context import Context, InScope
from store import jsontext
from store.upkeep import gauges


async def describe_the_api(context: Context, _: InScope) -> Response:
    """This document, with no envelope around it."""
    described = jsontext.encode(openapi.document(all_routes(), context.hub.url))
    return Response(described, content_type="application/json")


async def read_metrics(context: Context, _: InScope) -> Response:
    """In Prometheus's text format. For the first tenant's root administrators."""
    gauges.require_reader(context.caller)
    return Response(context.hub.metrics.render(), content_type="text/plain; version=0.0.4; charset=utf-8")


ROUTES = [
    Route("GET", "/v1/openapi.json", describe_the_api),
    Route("GET", "/metrics", read_metrics),
]
