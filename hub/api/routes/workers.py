from hub.api.routes import Route
from hub.operations import workers

ROUTES = [
    Route("POST", "/v1/workers", workers.add_worker),
    Route("GET", "/v1/workers", workers.list_workers),
    Route("POST", "/v1/workers/{name}/revoke", workers.revoke_worker),
    Route("POST", "/v1/leases/claim", workers.claim),
    Route("POST", "/v1/leases/renew", workers.renew),
    Route("POST", "/v1/leases/release", workers.release),
    Route("POST", "/v1/leases/intent", workers.intent),
    Route("POST", "/v1/leases/ask", workers.ask, lambda settings: settings.max_result_bytes),
    Route("POST", "/v1/leases/answers", workers.answers),
    # A result travels as base64.
    Route("POST", "/v1/leases/report", workers.report, lambda settings: 2 * settings.max_result_bytes),
]
