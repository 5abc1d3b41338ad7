import pytest

from store.ids import HOUR, MINUTE
from store.profiles import Profiles
from tests.cli import Cli
from tests.hub.bots import steps
from tests.hub.bots.steps import HOURLY, ON_WEBHOOK, runs
from tests.hub.registry import uploads
from tests.hubs import Api, refused


async def test_a_bot_runs_only_after_one_approval_and_its_owners_activation(hub, ana):
    proposal = await steps.propose(ana, HOURLY, input={"team": "net"})
    assert [asset["kind"] for asset in proposal["assets"]] == ["trigger", "bot"]
    bot_id = proposal["assets"][1]["id"]
    with refused("SOURCE_NOT_APPROVED"):
        await ana.post(f"/v1/bots/{bot_id}/activate")
    await hub.admin.decide(proposal)
    await hub.skip(2 * HOUR)
    assert await runs(hub, ana, bot_id) == []
    for other in (hub.admin, await ana.agent()):
        with refused("FORBIDDEN_ACTION"):
            await other.post(f"/v1/bots/{bot_id}/activate")
    assert (await ana.post(f"/v1/bots/{bot_id}/activate"))["state"] == "running"
    await hub.skip(HOUR)
    [run] = await runs(hub, ana, bot_id)
    assert steps.input_of(hub, run) == {"team": "net", "trigger": run["trigger"]}
    assert (
        hub.services.db.value("SELECT principal_id FROM tasks WHERE id = ?", run["taskId"])
        == hub.caller(ana).id
    )
    [started] = await steps.notifications(hub.admin)
    assert (started["type"], started["taskId"], started["runId"]) == ("bot.started", run["taskId"], run["id"])


@pytest.mark.parametrize("part", [0, 1])
async def test_disabling_either_part_stops_it_and_nothing_is_owed_afterwards(hub, ana, part):
    bot_id = await steps.start(hub, ana, HOURLY)
    [bot] = await ana.get("/v1/bots")
    await hub.admin.post(f"/v1/assets/{(bot['trigger']['id'], bot_id)[part]}/disable")
    await hub.skip(3 * HOUR)
    assert (await ana.get("/v1/bots"))[0]["state"] == "disabled"
    await ana.post(f"/v1/bots/{bot_id}/activate")
    assert await runs(hub, ana, bot_id) == []


async def test_a_new_revision_waits_for_activation_by_whoever_proposed_it(hub, ana):
    bot_id, ben = await steps.start(hub, ana, ON_WEBHOOK), await hub.person("ben")
    post = await steps.sender(ana, bot_id)
    proposal = await steps.propose(ben, ON_WEBHOOK)
    await post("while it waits")
    assert [run["status"] for run in await runs(hub, ana, bot_id)] == ["started"]
    await hub.admin.decide(proposal)
    with refused("FORBIDDEN_ACTION"):
        await ana.post(f"/v1/bots/{bot_id}/activate")
    assert (await ben.post(f"/v1/bots/{bot_id}/activate"))["owner"] == "ben"
    with refused("UNAUTHENTICATED"):
        await post("with the old owner's secret")


async def test_a_bot_that_could_not_run_is_refused_at_once_and_leaves_nothing(hub, ana):
    await steps.publish_skill(hub, "manual", triggers=[])
    await steps.publish_skill(hub, "needy", tools=["git.log"])
    await hub.scope("lab")
    far = await hub.person("far", scope="lab")
    Profiles(hub.folder.profiles).write("server", {"url": "http://127.0.0.1:1/mcp"})
    for code, cause, trigger, fields in [
        ("SKILLPACK_CHECK_FAILED", 'Add "schedule"', HOURLY, {"skill": "manual"}),
        ("TARGET_NOT_FOUND", "skill", HOURLY, {"skill": "absent"}),
        ("DEPENDENCY_NOT_APPROVED", "git.log", HOURLY, {"skill": "needy"}),
        ("INVALID_PROFILE", "no runner", HOURLY, {"worker": None}),
        ("INVALID_PROFILE", "not a webhook", HOURLY, {"webhooks": ["server"]}),
        ("SOURCE_FORBIDDEN", "No profile", HOURLY, {"webhooks": ["absent"]}),
        ("INVALID_PAYLOAD", "in advance", HOURLY, {"confirmed": ["git.push"]}),
        ("INVALID_PAYLOAD", "`trigger`", HOURLY, {"input": {"trigger": 1}}),
        ("INVALID_PAYLOAD", ">= 60", {"everySeconds": 59}, {}),
        ("INVALID_PAYLOAD", "one of", HOURLY | ON_WEBHOOK, {}),
        ("INVALID_PAYLOAD", "one of", {}, {}),
        ("INVALID_PAYLOAD", "only with cron", HOURLY | {"timeZone": "UTC"}, {}),
        ("INVALID_PAYLOAD", "takes a source", {"event": "source.changed"}, {}),
        ("INVALID_PAYLOAD", "No date", {"cron": "0 0 */20 * 1#2"}, {}),
    ]:
        with refused(code, cause):
            await steps.propose(ana, trigger, **fields)
    with refused("TARGET_NOT_FOUND", "skill"):
        await steps.propose(far, HOURLY)
    assert await ana.get("/v1/bots") == await ana.get("/v1/assets", kind="trigger") == []


async def test_a_request_is_blocked_until_its_skill_is_approved(hub, ana):
    imported = await uploads.send(ana, steps.skill_files("fresh"))
    proposal = await steps.propose(ana, HOURLY, skill="fresh")
    with refused("DEPENDENCY_NOT_APPROVED", "fresh"):
        await hub.admin.decide(proposal)
    await hub.admin.decide(imported)
    assert (await hub.admin.decide(proposal))["status"] == "approved"


async def test_a_private_bots_work_and_runs_are_its_owners(hub, ana):
    bot_id, ben = await steps.start(hub, ana, HOURLY, private=True), await hub.person("ben")
    await hub.skip(HOUR)
    assert len(await runs(hub, ana, bot_id)) == 1
    assert await runs(hub, hub.admin, bot_id) == await steps.notifications(hub.admin) == []
    assert (await ben.get("/v1/bots"))[0]["work"] is None


@pytest.mark.parametrize("loss", ["guest", "removed", "suspended"])
async def test_a_bot_whose_owner_lost_the_role_stops_and_administrators_are_shown(hub, ana, loss):
    bot_id, ben = await steps.start(hub, ana, HOURLY), await hub.person("ben")
    if loss == "suspended":
        await hub.admin.post("/v1/users/ana/suspend")
    elif loss == "guest":
        await hub.admin.decide(await hub.admin.post("/v1/roles/grant", username="ana", role="guest"))
    else:
        await hub.admin.decide(await hub.admin.post("/v1/roles/revoke", username="ana"))
    await hub.skip(HOUR)
    assert await runs(hub, hub.admin, bot_id) == []
    assert (await ben.get("/v1/bots"))[0]["state"] == "disabled"
    assert [item["id"] for item in await steps.exceptions(hub.admin, "orphanedBots")] == [bot_id]
    assert await steps.exceptions(ben, "orphanedBots") == []
    await steps.start(hub, ben, HOURLY)
    assert await steps.exceptions(hub.admin, "orphanedBots") == []


async def test_the_commands_take_a_bot_from_its_proposal_to_its_runs(hub, ana, tmp_path):
    cli, on_worker = Cli(hub, tmp_path, ana), ("--worker", "absent")
    assert "a minute or more" in (await cli.run("bot", "add", "report", "--every", "30s")).stderr
    assert "Give one of" in (await cli.run("bot", "add", "report")).stderr
    await hub.admin.decide(await cli.json("bot", "add", "report", "--every", "90m", *on_worker))
    await hub.admin.decide(
        await cli.json("bot", "add", "ci", "--skill", "report", "--on-webhook", *on_worker)
    )
    assert "next due at" in (await cli("bot", "activate", "report")).stdout
    assert "hub bot secret ci" in (await cli("bot", "activate", "ci")).stdout
    assert (await cli("bot", "secret", "ci")).stdout.startswith("hub_webhook_")
    assert "every 90m" in (await cli("bot", "list")).stdout
    await hub.skip(2 * HOUR)
    [run] = await runs(hub, ana, (await cli.json("bot", "list"))[1]["id"])
    assert run["taskId"] in (await cli("bot", "runs", "report")).stdout
    assert await cli.json("bot", "runs", "report", "--before", run["id"]) == []
    assert (await cli.json("bot", "disable", "report"))["state"] == "disabled"


async def test_a_bot_that_is_disabled_takes_its_queued_runs_with_it(hub, ana):
    bot_id = await steps.start(hub, ana, steps.ON_WEBHOOK)
    await (await steps.sender(ana, bot_id))("1")
    assert [run["phase"] for run in await steps.runs(hub, ana, bot_id)] == ["queued"]
    await hub.admin.post(f"/v1/assets/{bot_id}/disable")
    assert [run["phase"] for run in await steps.runs(hub, ana, bot_id)] == ["cancelled"]


async def test_a_bot_must_give_its_skill_the_inputs_that_it_names(hub, ana):
    await steps.publish_skill(hub, "weekly", inputs=["week", "trigger"])
    with refused("INVALID_PAYLOAD", "needs 'week'"):
        await steps.propose(ana, steps.HOURLY, skill="weekly")
    assert await steps.start(hub, ana, steps.HOURLY, skill="weekly", input={"week": 1})


async def test_a_lost_run_that_is_said_to_have_happened_is_no_output(hub, ana):
    far = Api(ana.http, (await hub.admin.post("/v1/workers", name="far"))["token"])
    bot_id = await steps.start(hub, ana, steps.ON_WEBHOOK, worker="far")
    await (await steps.sender(ana, bot_id))("1")
    order = (await far.post("/v1/leases/claim", waitMs=10_000, runs=True))["order"]
    await far.post("/v1/leases/start", fence=order["fence"])
    await hub.skip(MINUTE)
    assert (await ana.ended(order["taskId"]))["phase"] == "unknown"
    await ana.post(f"/v1/tasks/{order['taskId']}/reconcile", happened=True, statement="Its write is there.")
    assert [event["type"] for event in await steps.notifications(ana)] == ["bot.started"]
