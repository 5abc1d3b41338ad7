from tests.hub.access import FOREIGNER, OWNER, READERS, Row

ROWS = [
    Row("GET /v1/figures", READERS | FOREIGNER),
    Row("GET /v1/tasks/{id}/events/latest", OWNER, "call"),
]
