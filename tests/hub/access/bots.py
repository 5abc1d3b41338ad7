from tests.hub.access import EVERYONE, FOREIGNER, MEMBERS, READERS, Row
from tests.hub.bots.steps import ON_WEBHOOK, add, publish_skill

BOT = {"name": "another", "skill": "report", "trigger": ON_WEBHOOK, "worker": "worker"}
ITS_OWNER = frozenset({"owner"})

ROWS = [
    Row("GET /v1/bots", READERS | FOREIGNER),
    Row("POST /v1/bots", MEMBERS, fields=BOT),
    Row("POST /v1/bots/{id}/activate", ITS_OWNER, "bot"),
    Row("GET /v1/bots/{id}/runs", READERS, "bot"),
    Row("POST /v1/bots/{id}/secret", ITS_OWNER, "bot"),
    # It takes the webhook's secret, and no token.
    Row(
        "POST /v1/bots/{id}/events",
        EVERYONE,
        "bot",
        {"externalId": "1"},
        scoped=False,
        then=("UNAUTHENTICATED",),
    ),
]


async def populate(world):
    await publish_skill(world.hub)
    world.ids["bot"] = await add(world.hub, world.apis["owner"], ON_WEBHOOK, worker="worker")
