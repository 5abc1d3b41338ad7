from tests.hub.access import FOREIGNER, MEMBERS, OWNER, READERS, WITH_TOKEN, Row
from tests.hub.materials.transfers import upload

DERIVED = {"name": "summary", "text": "x", "method": "m", "methodVersion": "1", "contractVersion": "1"}


async def populate(world):
    world.ids["original"] = (await upload(world.apis["owner"], "notes.txt", b"some notes"))["id"]


ROWS = [
    Row("POST /v1/originals", MEMBERS | FOREIGNER, fields={"name": "more.txt", "text": "more"}),
    Row("POST /v1/originals/{id}/propose", MEMBERS, "original"),
    Row("POST /v1/artifacts", MEMBERS, fields=DERIVED | {"sources": ["{original}"]}),
    Row("POST /v1/claims", MEMBERS, fields={"statement": "So", "origin": "person", "cites": ["{original}"]}),
    Row("POST /v1/snapshots", MEMBERS, fields={"name": "then", "items": ["{original}"]}),
    Row("GET /v1/originals/limits", WITH_TOKEN),
    Row("GET /v1/materials", READERS | FOREIGNER),
    Row("GET /v1/materials/search", READERS | FOREIGNER, fields={"query": "notes"}),
    Row("GET /v1/materials/{id}", READERS, "original"),
    Row("GET /v1/materials/{id}/content", READERS, "original"),
    Row("GET /v1/evidence/{id}", OWNER, "evidence"),
    Row("GET /v1/evidence/{id}/content", OWNER, "evidence"),
]
