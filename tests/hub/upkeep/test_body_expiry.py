from store import blobs
from store.ids import DAY, HOUR
from tests.cli import Cli
from tests.hubs import reached, refused, text_of
from tests.upstreams import until


async def test_old_private_bodies_give_their_space_back_and_all_else_stays(hub, upstream, tmp_path):
    await hub.provider("up", upstream.http())
    agent, db = await hub.admin.agent(), hub.services.db
    await hub.admin.decide(await hub.admin.post("/v1/policy", policy={"callBodiesDays": 2}))
    old = [await agent.call("up.echo", {"text": str(number) * 50_000}) for number in range(10)]
    large, cited = await agent.call("up.big", {"size": 200_000}), await agent.call("up.big", {"size": 5})
    await agent.post("/v1/snapshots", name="kept", items=[cited["evidenceId"]], private=True)
    shared = await agent.ended(await agent.submit("up.echo", {"text": "for all"}))
    await hub.skip(DAY)
    young, pages = await agent.call("up.big", {"size": 6}), db.value("PRAGMA page_count")

    await hub.skip(DAY + HOUR)
    await until(lambda: db.value("PRAGMA page_count") < pages - 200)
    await until(
        lambda: db.value("SELECT due_at FROM blob_sweep") > hub.now()
    )  # it may have passed the file by
    await hub.skip(2 * HOUR)
    await until(lambda: not blobs.path_of(hub.folder, large["sha256"]).exists())

    for call in (old[0], large):
        assert (await agent.get(f"/v1/evidence/{call['evidenceId']}"))["sha256"] == call["sha256"]
        with refused("BODY_EXPIRED"):
            await agent.get(f"/v1/evidence/{call['evidenceId']}/content")
        with refused("BODY_EXPIRED"):
            await agent.post("/v1/snapshots", name="too late", items=[call["evidenceId"]], private=True)
    task = await agent.get(f"/v1/tasks/{old[0]['taskId']}")
    assert (task["phase"], task["input"]) == ("delivered", None)
    for call in (cited, shared, young):
        assert (await agent.ended(call["taskId"]))["result"] == call["result"]
    assert (await Cli(hub, tmp_path).json("verify"))["problems"] == []
    assert (await agent.call("up.big", {"size": 200_000}))["result"] == large["result"]


async def test_an_expired_call_stays_listed_after_its_arguments_came_and_went_again(hub, upstream, tmp_path):
    await hub.provider("up", upstream.http(), declaration={"tools": {"write": {"approval": True}}})
    await hub.admin.decide(await hub.admin.post("/v1/policy", policy={"callBodiesDays": 1}))
    agent, same = await hub.admin.agent(), {"text": "the same bytes"}
    old = await agent.call("up.echo", same)
    await hub.skip(DAY + 2 * HOUR)
    await until(lambda: not blobs.find(hub.services.db, old["sha256"], old["taskId"]).inline)

    with refused("CONFIRMATION_REQUIRED") as caught:
        await agent.call("up.write", same)
    person = await hub.person("admin", "administrator")
    await person.post(f"/v1/confirmations/{caught.value.details['confirmationId']}/decline")

    assert old["taskId"] in [task["taskId"] for task in await agent.get("/v1/tasks")]
    assert (await Cli(hub, tmp_path).json("verify"))["problems"] == []


async def test_a_calls_bodies_and_answers_expire_though_a_younger_call_has_the_same(hub, upstream):
    await hub.provider("up", upstream.http())
    agent = await hub.admin.agent()
    await hub.admin.decide(await hub.admin.post("/v1/policy", policy={"callBodiesDays": 2}))

    async def answered():
        task_id = await agent.submit("up.ask", {"message": "Who is there?"}, private=True)
        await reached(agent, task_id, "waiting-input")
        await agent.post(f"/v1/tasks/{task_id}/input", response={"name": "Ada"})
        return (await agent.ended(task_id))["taskId"]

    old = await answered()
    await hub.skip(DAY)
    young = await answered()
    await hub.skip(DAY + HOUR)
    await until(lambda: hub.services.db.value("SELECT count(response) FROM pending_inputs") == 1)

    with refused("BODY_EXPIRED"):
        await agent.get(f"/v1/tasks/{old}/result")
    for words in ("Who is there?", "Ada"):
        assert words not in (await agent.request("GET", f"/v1/tasks/{old}")).text
        assert words in (await agent.request("GET", f"/v1/tasks/{young}")).text
    assert text_of((await agent.ended(young))["result"]) == "hello Ada"
