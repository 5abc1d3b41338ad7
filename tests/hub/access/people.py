from tests.hub.access import (
    ADMINS,
    EVERYONE,
    FOREIGNER,
    NEIGHBOUR,
    OUTSIDERS,
    READERS,
    SESSIONS,
    WITH_TOKEN,
    Row,
)
from tests.hubs import PASSWORD

PEOPLE = SESSIONS | OUTSIDERS


async def populate(world):
    await world.hub.person("bystander")
    await world.hub.person("absent")
    await world.hub.admin.post("/v1/users/absent/suspend")
    world.ids["token"] = (await world.apis["owner"].post("/v1/tokens", name="spare"))["id"]
    await world.hub.admin.decide(await world.hub.admin.post("/v1/policy", policy={"auditBodies": True}))


ROWS = [
    Row("POST /v1/login", EVERYONE, fields={"username": 5}, then=("INVALID_PAYLOAD",), scoped=False),
    Row("POST /v1/invitations/accept", EVERYONE, then=("INVALID_PAYLOAD",), scoped=False),
    Row("POST /v1/renew", PEOPLE, ends_session=True),
    Row("POST /v1/logout", PEOPLE, ends_session=True),
    Row("POST /v1/password", PEOPLE, fields={"password": PASSWORD, "newPassword": PASSWORD}),
    Row("GET /v1/whoami", WITH_TOKEN),
    Row("GET /v1/tokens", SESSIONS | FOREIGNER),
    Row("POST /v1/tokens", SESSIONS | FOREIGNER, fields={"name": "new"}),
    Row("POST /v1/tokens/{id}/revoke", frozenset({"owner"}), "token"),
    Row("GET /v1/users", READERS | FOREIGNER),
    Row("POST /v1/users", ADMINS | FOREIGNER, fields={"username": "newcomer"}),
    Row("POST /v1/users/{username}/suspend", ADMINS | NEIGHBOUR, fields={"username": "bystander"}),
    Row("POST /v1/users/{username}/resume", ADMINS, fields={"username": "absent"}),
    Row("POST /v1/roles/grant", ADMINS, fields={"username": "bystander", "role": "guest"}),
    Row("POST /v1/roles/revoke", ADMINS, fields={"username": "bystander"}),
    Row("GET /v1/scopes", READERS | OUTSIDERS),
    Row("POST /v1/scopes", ADMINS | FOREIGNER, fields={"name": "new"}),
    Row("GET /v1/policy", READERS | FOREIGNER),
    Row("POST /v1/policy", ADMINS | FOREIGNER, fields={"policy": {"callsPerMinute": 5}}),
    Row("GET /v1/audit", ADMINS | FOREIGNER),
    Row("POST /v1/audit/calls/{id}/open", ADMINS, "call"),
]
