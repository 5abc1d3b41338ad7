from hub.api.routes import Route
from hub.operations import providers

ROUTES = [
    Route("POST", "/v1/providers", providers.register),
    Route("GET", "/v1/providers", providers.list_providers),
    Route("GET", "/v1/providers/{id}", providers.show_provider),
    Route("POST", "/v1/providers/{id}/refresh", providers.refresh),
]
