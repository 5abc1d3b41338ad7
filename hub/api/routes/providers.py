from hub.api.routes import Route
from hub.operations import providers

ROUTES = [
    Route("POST", "/v1/providers", providers.register),
    Route("GET", "/v1/providers", providers.list_providers),
]
