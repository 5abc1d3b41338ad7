from quart import request

from hub.api.routes import Route
from hub.operations import bots
from hub.operations.context import Visitor
from store.bots.webhooks import ReceivedEvent


async def post_event(visitor: Visitor, event: bots.PostedEvent) -> ReceivedEvent:
    """Its bearer is the webhook's secret, which is no token and opens nothing else."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return await bots.receive(visitor.hub, secret.strip() if scheme.lower() == "bearer" else "", event)


ROUTES = [
    Route("GET", "/v1/bots", bots.list_bots),
    Route("POST", "/v1/bots", bots.add_bot),
    Route("POST", "/v1/bots/{id}/activate", bots.activate),
    Route("GET", "/v1/bots/{id}/runs", bots.list_runs),
    Route("POST", "/v1/bots/{id}/secret", bots.renew_secret),
    Route("POST", "/v1/bots/{id}/events", post_event),
]
