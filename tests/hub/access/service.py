from tests.hub.access import ADMINS, WITH_TOKEN, Row

ROWS = [
    Row("GET /v1/openapi.json", WITH_TOKEN),
    Row("GET /metrics", ADMINS | {"admin's agent"}),
]
