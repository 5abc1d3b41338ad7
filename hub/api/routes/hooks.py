from hub.api.routes import Route
from hub.operations import hooks

ROUTES = [
    Route("GET", "/v1/hooks", hooks.list_hooks),
    Route("POST", "/v1/hooks", hooks.add_hook),
    Route("POST", "/v1/hooks/test", hooks.try_handler),
]
