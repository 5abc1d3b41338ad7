from hub.api.routes import Route
from hub.operations import evidence

ROUTES = [
    Route("GET", "/v1/evidence/{id}", evidence.show_evidence),
    Route("GET", "/v1/evidence/{id}/content", evidence.evidence_content),
]
