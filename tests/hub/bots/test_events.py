import pytest

from store.ids import MINUTE
from tests.hub.bots import steps
from tests.hub.bots.steps import HOURLY, ON_WEBHOOK, input_of, runs
from tests.hub.materials.transfers import upload
from tests.hubs import Api, refused


def on_change(source):
    return {"event": "source.changed", "source": source}


@pytest.fixture
async def read(hub, tmp_path_factory):
    """Writes a document, and has someone read it through the connector `docs`."""
    folder = tmp_path_factory.mktemp("docs")
    await hub.provider("docs", {"folder": str(folder)})

    async def write_and_read(api, text, tool="docs.read"):
        (folder / "plan.md").write_text(text)
        await api.call(tool, {"path": "plan.md"})

    write_and_read.folder = folder
    return write_and_read


async def test_an_event_runs_once_and_its_id_cannot_stand_for_other_content(hub, ana):
    bot_id = await steps.start(hub, ana, ON_WEBHOOK)
    post = await steps.sender(ana, bot_id)
    first = await post("build-1", {"ok": True, "number": 2**70})
    assert await post("build-1", {"number": 2**70, "ok": True}) == first | {"deduplicated": True}
    with refused("IDEMPOTENCY_MISMATCH"):
        await post("build-1", {"ok": False})
    [run] = await runs(hub, ana, bot_id)
    assert input_of(hub, run)["trigger"] == {
        "kind": "connector-event",
        "event": "webhook",
        "externalId": "build-1",
        "payload": {"ok": True, "number": 2**70},
    }
    other = await steps.sender(ana, await steps.start(hub, ana, ON_WEBHOOK, name="other"))
    assert not (await other("build-1"))["deduplicated"]


async def test_only_the_latest_secret_opens_a_webhook_and_it_is_stored_nowhere(hub, ana):
    bot_id = await steps.start(hub, ana, ON_WEBHOOK)
    path = f"/v1/bots/{bot_id}/secret"
    old, new = await ana.post(path), await ana.post(path, idempotencyKey="only-once")
    assert "token" not in await ana.post(path, idempotencyKey="only-once")
    for wrong in (None, old["token"], ana.token):
        with refused("UNAUTHENTICATED"):
            await Api(ana.http, wrong).post(new["url"], externalId="1")
    with refused("UNAUTHENTICATED"):
        await Api(ana.http, new["token"]).get("/v1/bots")
    assert not any(new["token"].encode() in file.read_bytes() for file in hub.folder.path.glob("hub.db*"))
    with refused("STATE_CONFLICT"):
        await ana.post(f"/v1/bots/{await steps.add(hub, ana, HOURLY, name='timed')}/secret")


async def test_a_webhook_refuses_what_is_too_large_too_frequent_or_for_a_stopped_bot(hub, ana):
    bot_id = await steps.start(hub, ana, ON_WEBHOOK)
    post = await steps.sender(ana, bot_id)
    with refused("BODY_TOO_LARGE"):
        await post("large", "x" * 70_000)

    async def flood():
        for _ in range(300):
            await post("again")

    with refused("RATE_LIMITED"):
        await flood()
    await hub.skip(MINUTE)
    await ana.post(f"/v1/assets/{bot_id}/disable")
    with refused("STATE_CONFLICT"):
        await post("late")
    assert len(await runs(hub, ana, bot_id)) == 1


async def test_a_refused_event_keeps_no_details_and_later_ones_are_admitted(hub, ana):
    skill_id = await steps.publish_skill(hub, "fragile")
    bot_id = await steps.start(hub, ana, ON_WEBHOOK, skill="fragile")
    post = await steps.sender(ana, bot_id)
    await hub.admin.post(f"/v1/assets/{skill_id}/disable")
    await post("customer-7", "customer's words")
    assert "customer" not in repr([await runs(hub, ana, bot_id), await steps.notifications(ana)])
    await hub.admin.post(f"/v1/assets/{skill_id}/activate")
    assert (await post("customer-7", "customer's words"))["deduplicated"]
    await post("next")
    assert [run["status"] for run in await runs(hub, ana, bot_id)] == ["failed", "started"]
    assert hub.services.db.value("SELECT count(details) FROM bot_runs") == 0


async def test_new_bytes_of_a_watched_source_trigger_and_a_first_or_equal_upload_does_not(hub, ana):
    bot_id = await steps.start(hub, ana, on_change("spec*"))
    for name, text in [("spec.md", "1"), ("spec.md", "1"), ("other.md", "1"), ("other.md", "2")]:
        await upload(hub.admin, name, text.encode())
    for text in "34":
        await upload(hub.admin, "spec.md", text.encode(), private="true")
    assert await runs(hub, ana, bot_id) == []
    changed = await upload(hub.admin, "spec.md", b"2")
    await upload(hub.admin, "spec.md", b"1")
    run, _reverted = await runs(hub, hub.admin, bot_id)
    told = input_of(hub, run)["trigger"]
    assert (told["source"], told["original"]["id"]) == ("spec.md", changed["id"])


async def test_private_reads_trigger_once_and_tell_only_the_name_that_the_bot_already_had(hub, ana, read):
    exact = await steps.start(hub, ana, on_change("docs:plan.md"))
    wide = await steps.start(hub, ana, on_change("docs:*"), name="wide")
    ben = await hub.person("ben")
    for text in "12":
        await read(ben, text)
        await read(hub.admin, text)
    [run] = await runs(hub, ana, exact)
    assert input_of(hub, run)["trigger"] == run["trigger"] | {"source": "docs:plan.md"}
    assert await runs(hub, ana, wide) == []


async def test_the_owners_private_read_gives_a_private_run(hub, ana, read):
    bot_id = await steps.start(hub, ana, on_change("docs:*"))
    for text in "12":
        await read(ana, text)
    [run] = await runs(hub, ana, bot_id)
    assert "original" in input_of(hub, run)["trigger"]
    assert await runs(hub, hub.admin, bot_id) == []
    with refused("TARGET_NOT_FOUND"):
        await hub.admin.get(f"/v1/tasks/{run['taskId']}")


@pytest.mark.parametrize(
    "declaration", [{"readers": ["admin"]}, {"tools": {"read": {"minimumRole": "administrator"}}}]
)
async def test_a_source_that_is_closed_to_the_owner_triggers_nothing(hub, ana, read, declaration):
    await hub.provider("closed", {"folder": str(read.folder)}, declaration=declaration)
    bot_id = await steps.start(hub, ana, on_change("closed:plan.md"))
    for text in "12":
        await read(hub.admin, text, "closed.read")
    assert await runs(hub, ana, bot_id) == []
