from tests.hub.access import ADMINS, FOREIGNER, MEMBERS, NEIGHBOUR, OWNER, READERS, SESSIONS, WORKER, Row
from tests.hubs import refused

ENDED = ("STATE_CONFLICT",)
NO_LEASE = ("TARGET_NOT_FOUND",)  # a worker is known as one, and then holds no such lease
OWNER_IN_PERSON = frozenset({"owner"})
ECHO = {"text": "hi"}


async def populate(world):
    owner = world.apis["owner"]
    world.ids["work"] = await owner.submit("up.echo", ECHO)
    await owner.ended(world.ids["work"])
    with refused("CONFIRMATION_REQUIRED") as caught:
        await owner.call("up.destroy")
    world.ids["confirmation"] = caught.value.details["confirmationId"]
    await world.hub.admin.post("/v1/workers", name="spare")
    events = await owner.get(f"/v1/tasks/{world.ids['call']}/events")
    world.numbers["seq"] = events["items"][0]["seq"]


ROWS = [
    Row("GET /v1/tools", READERS | FOREIGNER),
    Row("POST /v1/tools/{name}/call", MEMBERS, fields={"name": "up.echo", "arguments": ECHO}),
    Row("POST /v1/tasks", MEMBERS, fields={"title": "Work", "tool": "up.echo", "input": ECHO}),
    Row("GET /v1/tasks", READERS | FOREIGNER),
    Row("GET /v1/tasks/{id}", OWNER, "call"),
    Row("GET /v1/tasks/{id}", READERS, "work"),
    Row("GET /v1/tasks/{id}/input", OWNER, "call"),
    Row("GET /v1/tasks/{id}/result", OWNER, "call"),
    Row("GET /v1/tasks/{id}/events", OWNER, "call"),
    Row(
        "POST /v1/tasks/{id}/input",
        OWNER,
        "work",
        {"inputRevisionId": "x", "input": {}},
        ("INPUT_REVISION_STALE", *ENDED),
    ),
    Row("POST /v1/tasks/{id}/cancel", OWNER | ADMINS, "work", then=ENDED),
    Row("POST /v1/tasks/{id}/reconcile", OWNER | ADMINS, "work", then=ENDED),
    Row("POST /v1/tasks/{id}/assignment", OWNER | ADMINS, "work", {"assignee": "member"}, ENDED),
    Row("GET /v1/confirmations", READERS | FOREIGNER),
    Row("GET /v1/confirmations/{id}", OWNER, "confirmation"),
    Row("GET /v1/confirmations/{id}/arguments", OWNER, "confirmation"),
    Row(
        "POST /v1/confirmations/{id}/confirm",
        OWNER_IN_PERSON,
        "confirmation",
        {"argsDigest": "0" * 64},
        ("CONFIRMATION_STALE",),
    ),
    Row("POST /v1/confirmations/{id}/decline", OWNER_IN_PERSON, "confirmation"),
    Row("GET /v1/notifications", READERS | FOREIGNER),
    Row("GET /v1/notifications/stream", READERS | FOREIGNER),
    Row("WEBSOCKET /v1/notifications/ws", READERS | FOREIGNER),
    Row("GET /v1/events", ADMINS | FOREIGNER),
    Row("GET /v1/events/{seq}/content", OWNER, fields={"seq": "{seq}"}),
    Row("GET /v1/queues", READERS | FOREIGNER),
    Row("GET /v1/queues/{queue}", READERS | FOREIGNER, fields={"queue": "submittedByMe"}),
    Row("POST /v1/queues/exceptions/dismiss", SESSIONS | FOREIGNER),
    Row("GET /v1/workers", ADMINS | NEIGHBOUR | FOREIGNER),
    Row("POST /v1/workers", ADMINS | FOREIGNER, fields={"name": "new"}),
    Row("POST /v1/workers/{name}/revoke", ADMINS, fields={"name": "spare"}),
    Row("POST /v1/leases/claim", WORKER, fields={"waitMs": 0}, scoped=False),
    Row("POST /v1/leases/renew", WORKER, scoped=False),
    Row("POST /v1/leases/release", WORKER, fields={"fence": 1}, then=NO_LEASE, scoped=False),
    Row("POST /v1/leases/intent", WORKER, fields={"fence": 1}, then=NO_LEASE, scoped=False),
    Row("POST /v1/leases/ask", WORKER, fields={"fence": 1, "requests": {}}, then=NO_LEASE, scoped=False),
    Row(
        "POST /v1/leases/answers",
        WORKER,
        fields={"fence": 1, "pendingInputIds": []},
        then=NO_LEASE,
        scoped=False,
    ),
    Row("POST /v1/leases/report", WORKER, fields={"fence": 1}, then=NO_LEASE, scoped=False),
]
