from hub.api.routes import Route
from hub.operations import runs

ROUTES = [
    Route("POST", "/v1/trials", runs.try_draft, lambda settings: 2 * settings.max_import_bytes),  # as base64
    Route("GET", "/v1/assets/{id}/compatibility", runs.compatibility),
    Route("POST", "/v1/leases/brief", runs.brief),
    Route("POST", "/v1/leases/start", runs.start),
    Route("POST", "/v1/leases/note", runs.note),
]
