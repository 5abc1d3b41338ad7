import socket

import pytest

from store.errors import Code, HubError
from store.identity import policy
from store.identity.policy import Policy
from store.ids import DAY, HOUR, MINUTE, SECOND, rfc3339
from store.providers import drift, pinned
from store.providers.comparison import Change
from store.queues import views
from store.tasks import inputs, records, workers
from tests.cli import Cli
from tests.hub.events.feeds import a_task, move, sql
from tests.hubs import Api, refused


async def counts(api, **query):
    """Of the groups that are not empty."""
    return {
        f"{queue}.{name}": group["count"]
        for queue, figures in (await api.get("/v1/queues", **query)).items()
        for name, group in figures["groups"].items()
        if group["count"]
    }


async def assign(api, task_id, assignee=None, **more):
    return await api.post(f"/v1/tasks/{task_id}/assignment", assignee=assignee, **more)


async def set_policy(hub, scope, **change):
    def put(tx):
        policy.put(tx, tx.value("SELECT id FROM scopes WHERE name = ?", scope), Policy().changed(change))

    await hub.services.writer.submit(put)


async def test_empty_queues_state_their_slas_and_what_they_omit(hub):
    queues = await (await hub.person("bob")).get("/v1/queues")
    assert {
        name: (q["count"], q["oldestWaitMs"], q["overSla"], q["slaMs"]) for name, q in queues.items()
    } == {
        "awaitingMyApproval": (0, None, 0, DAY),
        "awaitingMyResponse": (0, None, 0, 5 * MINUTE),
        "submittedByMe": (0, None, 0, HOUR),
        "ownedByMe": (0, None, 0, HOUR),
        "exceptions": (0, None, 0, HOUR),
    }
    omitted = {
        name: group["count"] for name, group in queues["exceptions"]["groups"].items() if group["omitted"]
    }
    assert omitted == {"orphanedBots": None, "offlineWorkers": None, "driftedProviders": None}


async def test_an_approval_waits_only_for_those_who_may_decide_it(hub, upstream):
    await hub.provider("up", upstream.http(), declaration={"executionIsChange": True})
    waiting = {"awaitingMyApproval.approvals": 1}
    own = {"submittedByMe.tasks": 1}
    await hub.admin.submit("up.write", {"value": "x"}, title="A private title", private=True)
    assert await counts(hub.admin) == waiting | own

    ann, bob = await hub.person("ann", "administrator"), await hub.person("bob")
    assert [await counts(api) for api in (hub.admin, ann, await ann.agent(), bob)] == [own, waiting, {}, {}]
    assert [item["title"] for item in await ann.get("/v1/queues/awaitingMyApproval")] == ["up.write"]

    await set_policy(hub, "main", twoPersonRule=False)
    assert await counts(hub.admin) == waiting | own


async def test_requests_that_lapse_become_exceptions_of_those_who_can_read_them(hub, upstream):
    await hub.provider("up", upstream.http(), declaration={"executionIsChange": True})
    for declaration in ({"exclusive": True}, {"exclusive": False}):
        await hub.admin.post("/v1/providers", name="up", profile="up", declaration=declaration)
    await hub.admin.submit("up.write", {"value": "x"}, private=True)
    await sql(hub, "UPDATE tokens SET expires_at = NULL")
    await hub.skip(DAY + SECOND)
    await hub.services.writer.submit(lambda tx: None)

    exceptions = {name: count for name, count in (await counts(hub.admin)).items() if "exceptions" in name}
    assert exceptions == {
        "exceptions.supersededRequests": 1,
        "exceptions.expiredRequests": 1,
        "exceptions.failed": 1,
    }
    assert await counts(await hub.person("bob")) == {"exceptions.supersededRequests": 1}


async def test_inputs_and_confirmations_wait_for_their_owner_alone(hub, upstream):
    await hub.provider("up", upstream.http())
    bob = await hub.person("bob")
    task_id, refusal = await a_task(hub, bob), HubError(Code.INVALID_PAYLOAD, "Mend it.")
    await hub.services.writer.submit(
        lambda tx: inputs.await_mending(tx, records.get(tx, task_id), refusal, HOUR)
    )
    with refused("CONFIRMATION_REQUIRED"):
        await bob.call("up.destroy", {"value": "x"})
    await hub.skip(6 * MINUTE)

    waiting = (await bob.get("/v1/queues"))["awaitingMyResponse"]
    assert (waiting["count"], waiting["overSla"]) == (2, 2)
    assert 6 * MINUTE <= waiting["oldestWaitMs"] < 7 * MINUTE
    assert [(item["group"], item["taskId"]) for item in waiting["items"]] == [
        ("inputs", task_id),
        ("confirmations", None),
    ]
    assert await counts(hub.admin) == {}


async def test_failures_leave_by_dismissal_or_age_and_an_unknown_stays(hub):
    bob, eve = await hub.person("bob"), await hub.person("eve")
    await sql(hub, "UPDATE tokens SET expires_at = NULL")
    for phase in ("failed", "unknown"):
        await a_task(hub, bob, phase)
        await a_task(hub, bob, phase, private=True)
    assert await counts(bob) == {"exceptions.failed": 2, "exceptions.unknown": 2}

    await bob.post("/v1/queues/exceptions/dismiss")
    await hub.skip(SECOND)
    assert await counts(bob) == {"exceptions.unknown": 2}
    assert await counts(eve) == await counts(hub.admin) == {"exceptions.failed": 1, "exceptions.unknown": 1}
    await a_task(hub, bob, "failed")
    assert (await counts(bob))["exceptions.failed"] == 1
    await hub.skip(7 * DAY)
    assert await counts(eve) == {"exceptions.unknown": 1}


async def test_a_count_that_was_cut_short_says_so_and_all_items_can_still_be_paged(hub, monkeypatch):
    monkeypatch.setattr(views, "MAX_COUNTED_EXCEPTIONS", 3)
    failed = [await a_task(hub, phase="failed") for _ in range(5)]
    exceptions = (await hub.admin.get("/v1/queues"))["exceptions"]
    assert (exceptions["count"], exceptions["capped"]) == (3, True)

    path = "/v1/queues/exceptions"
    first = await hub.admin.get(path, group="failed", limit=3)
    rest = await hub.admin.get(path, after=first[-1]["position"])
    assert [item["id"] for item in first + rest] == sorted(failed)
    etag = (await hub.admin.request("GET", path)).headers["etag"]
    assert (await hub.admin.request("GET", path, headers={"if-none-match": etag})).status_code == 304
    for query in ({"group": "nope"}, {"after": "x"}, {"limit": 0}):
        with refused("INVALID_PAYLOAD"):
            await hub.admin.get(path, **query)


async def test_administrators_see_offline_workers_and_drifted_providers(hub, upstream):
    provider_id, admin = await hub.provider("up", upstream.http()), hub.caller(hub.admin)
    await hub.scope("lab")
    await hub.person("admin", "administrator", scope="lab")
    await hub.services.writer.submit(workers.add, admin, "bench-1", "hub_worker_token")
    await sql(hub, "UPDATE workers SET last_seen_at = ?", hub.now())
    await hub.skip(80 * SECOND)
    assert await counts(hub.admin) == {}

    def edit_profile(tx):
        revision_id = tx.value("SELECT revision_id FROM assets WHERE id = ?", provider_id)
        drift.note_profile(tx, pinned.provider(tx, revision_id), Change.EDITED)

    await hub.skip(10 * SECOND)
    await hub.services.writer.submit(edit_profile)
    assert await counts(hub.admin) == {"exceptions.offlineWorkers": 1, "exceptions.driftedProviders": 1}
    assert [item["title"] for item in await hub.admin.get("/v1/queues/exceptions")] == ["bench-1", "up"]


async def test_a_due_date_wins_over_the_sla_and_scopes_may_disagree(hub):
    await hub.scope("lab")
    await hub.person("admin", "administrator", scope="lab")
    await set_policy(hub, "lab", slaMs={"submittedByMe": MINUTE})
    in_main, in_lab = await a_task(hub), await a_task(hub, scope="lab")
    await hub.skip(2 * MINUTE)

    async def late():
        queue = (await hub.admin.get("/v1/queues"))["submittedByMe"]
        assert (queue["slaMs"], queue["slaMsByScope"], queue["overSla"]) == (
            None,
            {"main": HOUR, "lab": MINUTE},
            1,
        )
        return [item["id"] for item in queue["items"] if item["overSla"]]

    assert await late() == [in_lab]
    await assign(hub.admin, in_main, dueAt=rfc3339(hub.now() - SECOND))
    await assign(hub.admin, in_lab, dueAt=rfc3339(hub.now() + DAY))
    assert await late() == [in_main]
    assert (await hub.admin.get("/v1/queues", scope="lab"))["submittedByMe"]["slaMs"] == MINUTE


async def test_a_task_is_owned_only_by_assignment_and_until_it_ends(hub):
    bob, eve = await hub.person("bob"), await hub.person("eve")
    task_id = await a_task(hub, bob)
    assert await counts(bob) == {"submittedByMe.tasks": 1}
    await assign(bob, task_id, "eve")
    assert await counts(eve) == {"ownedByMe.tasks": 1}
    told = (await eve.get("/v1/notifications"))["items"][-1]
    assert (told["type"], told["facts"]["assignee"]) == ("task.assigned", "eve")

    await move(hub, task_id, "failed")
    assert await counts(eve) == {"exceptions.failed": 1}
    await assign(hub.admin, task_id, "eve")
    assert "ownedByMe.tasks" in await counts(eve)
    await assign(bob, task_id)
    assert "ownedByMe.tasks" not in await counts(eve)


async def test_who_may_assign_and_to_whom(hub):
    await hub.scope("lab")
    bob, eve = await hub.person("bob"), await hub.person("eve")
    await hub.person("guest", "guest")
    await hub.person("stranger", scope="lab")
    await hub.person("suspended")
    await sql(hub, "UPDATE principals SET suspended_at = 1 WHERE name = 'suspended'")
    shared, private = await a_task(hub, bob), await a_task(hub, bob, private=True)

    with refused("FORBIDDEN_ACTION"):
        await assign(eve, shared, "eve")
    with refused("TARGET_NOT_FOUND"):
        await assign(eve, private, "eve")
    for name in ("guest", "stranger", "suspended", "nobody"):
        with refused("INVALID_PAYLOAD", "not an active member"):
            await assign(bob, shared, name)
    for api in (bob, hub.admin):
        with refused("INVALID_PAYLOAD", "only be assigned to its owner"):
            await assign(api, private, "admin")
    for due_at in ("tomorrow", "2030-01-01T00:00:00", "9999-12-31T23:59:59-12:00", 5):
        with refused("INVALID_PAYLOAD"):
            await assign(bob, shared, dueAt=due_at)
    assert (await assign(hub.admin, private, "bob"))["assignee"] == "bob"
    await hub.person("bob", "guest")
    with refused("FORBIDDEN_ACTION"):
        await assign(bob, shared, "eve")


@pytest.fixture
def cli(hub, tmp_path):
    return Cli(hub, tmp_path)


async def test_the_commands_assign_a_task_and_show_it_in_a_queue_and_in_its_events(hub, cli):
    task_id = await a_task(hub)
    done = await cli("task", "assign", task_id, "admin", "--due", "2030-01-31T17:00+02:00")
    assert "assigned to admin, due 2030-01-31T15:00:00.000Z" in done.stdout
    await cli.refused("INVALID_PAYLOAD", "task", "assign", task_id, "--due", "soon")

    shown = await cli("queue")
    assert task_id in shown.stdout
    assert "synced" in shown.stderr
    assert [item["id"] for item in await cli.json("queue", "owned")] == [task_id]

    await move(hub, task_id, "failed")
    lines = (await cli("task", "events", task_id, "--follow")).stdout.splitlines()
    assert [line.split()[3] for line in lines] == ["task.accepted", "task.assigned", "task.failed"]
    assert (await cli.json("queue", "--dismiss"))["exceptions"]["count"] == 0


async def test_queue_says_when_the_hub_is_offline(hub, cli):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        cli.env["HUB_URL"] = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        done = await cli.run("queue")
    assert (done.exit_code, done.stderr.splitlines()[0]) == (1, "hub · offline")


@pytest.mark.parametrize("settings", [{"worker_offline_seconds": 600}])
async def test_how_long_a_worker_may_be_silent_is_a_setting(hub):
    worker = Api(hub.anonymous.http, (await hub.admin.post("/v1/workers", name="lab"))["token"])
    await worker.post("/v1/leases/claim")
    for state, exceptions in (("online", 0), ("offline", 1)):
        await hub.skip(400_000)
        assert [each["state"] for each in await hub.admin.get("/v1/workers")] == [state]
        assert len(await hub.admin.get("/v1/queues/exceptions", group="offlineWorkers")) == exceptions
