from hub.api.routes import Route
from hub.operations import figures

ROUTES = [Route("GET", "/v1/figures", figures.call_figures)]
