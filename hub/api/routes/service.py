from functools import lru_cache
from typing import Annotated

import trio
from quart import Response

from hub.api import openapi
from hub.api.routes import Route, all_routes
from hub.operations.context import Context, InScope
from hub.operations.replies import Bare
from store import jsontext
from store.jsontext import JsonObject
from store.upkeep import gauges


@lru_cache(1)
def _described(url: str) -> bytes:
    return jsontext.encode(openapi.document(all_routes(), url))


async def describe_the_api(
    context: Context, _: InScope
) -> Annotated[Response, Bare("application/json", JsonObject)]:
    """This document, with no envelope around it."""
    described = await trio.to_thread.run_sync(_described, context.hub.url)
    return Response(described, content_type="application/json")


async def read_metrics(context: Context, _: InScope) -> Annotated[Response, Bare("text/plain", str)]:
    """In Prometheus's text format. For the first tenant's root administrators."""
    gauges.require_reader(context.caller)
    return Response(context.hub.metrics.render(), content_type="text/plain; version=0.0.4; charset=utf-8")


ROUTES = [
    Route("GET", "/v1/openapi.json", describe_the_api),
    Route("GET", "/metrics", read_metrics),
]
