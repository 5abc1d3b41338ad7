from hub.api.routes import Route
from hub.operations import confirmations

ROUTES = [
    Route("GET", "/v1/confirmations", confirmations.list_confirmations),
    Route("GET", "/v1/confirmations/{id}", confirmations.show_confirmation),
    Route("GET", "/v1/confirmations/{id}/arguments", confirmations.confirmation_arguments),
    Route("POST", "/v1/confirmations/{id}/confirm", confirmations.confirm),
    Route("POST", "/v1/confirmations/{id}/decline", confirmations.decline),
]
