"""Setting bots up. Unless a test says otherwise, their runs wait for a worker that never comes."""

import json

import trio

from store import blobs
from store.tasks import records
from tests.hub.registry import uploads
from tests.hubs import Api

HOURLY = {"everySeconds": 3600}
ON_WEBHOOK = {"event": "webhook"}
ANY_TRIGGER = ["schedule", "connector-event"]


def skill_files(name="report", triggers=ANY_TRIGGER, **pack):
    return {
        f".claude/skills/{name}/SKILL.md": uploads.skill(name),
        f".claude/skills/{name}/skillpack.json": json.dumps({"triggers": triggers, **pack}),
    }


async def publish_skill(hub, name="report", **pack):
    return (await uploads.publish(hub, skill_files(name, **pack), scope="main"))[name]


async def prepare(hub):
    await hub.admin.post("/v1/workers", name="absent")
    return await publish_skill(hub)


async def propose(owner, trigger, **fields):
    bot = {"name": "nightly", "skill": "report", "trigger": trigger, "worker": "absent"}
    return await owner.post("/v1/bots", **bot | fields)


async def add(hub, owner, trigger, **fields):
    proposal = await propose(owner, trigger, **fields)
    await hub.admin.decide(proposal)
    return proposal["assets"][1]["id"]


async def start(hub, owner, trigger, **fields):
    bot_id = await add(hub, owner, trigger, **fields)
    await owner.post(f"/v1/bots/{bot_id}/activate")
    return bot_id


async def sender(owner, bot_id):
    """A function that posts an event to the bot's webhook."""
    secret = await owner.post(f"/v1/bots/{bot_id}/secret")
    api = Api(owner.http, secret["token"])
    return lambda external_id, payload=None: api.post(secret["url"], externalId=external_id, payload=payload)


async def until(hub, holds):
    """`holds` is asked again after each commit."""
    with trio.fail_after(20):
        while not (found := holds()):
            await hub.services.writer.submit(lambda _: None)
    return found


async def runs(hub, api, bot_id):
    """Oldest first, once nothing is left that is due."""
    waiting = (
        "SELECT 1 FROM armed_bots WHERE due_at <= ? UNION SELECT 1 FROM bot_runs WHERE status = 'pending'"
    )
    await until(hub, lambda: not hub.services.db.value(waiting, hub.now()))
    return (await api.get(f"/v1/bots/{bot_id}/runs"))[::-1]


def input_of(hub, run):
    db = hub.services.db
    return json.loads(blobs.read(hub.folder, records.input_of(db, records.get(db, run["taskId"]))))


async def notifications(api, prefix="bot."):
    items = (await api.get("/v1/notifications", limit=100))["items"]
    return [item for item in items if item["type"].startswith(prefix)]


async def exceptions(api, group):
    return await api.get("/v1/queues/exceptions", group=group)
