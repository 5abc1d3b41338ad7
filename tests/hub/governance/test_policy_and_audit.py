import pytest

from store import jsontext
from store.audit import trail
from store.ids import DAY, MINUTE, rfc3339
from tests.cli import Cli
from tests.hubs import reached, refused


@pytest.fixture
async def ann(hub, upstream):
    await hub.provider("up", upstream.http())
    return await hub.person("ann")


async def set_policy(hub, **change):
    await hub.admin.decide(await hub.admin.post("/v1/policy", policy=change))


@pytest.mark.parametrize(
    "change", [{"maskPatterns": ["("]}, {"maskPatterns": ["a*"]}, {"slaMs": {"x": 1}}, {"x": 1}]
)
async def test_a_policy_that_could_not_work_is_refused(hub, change):
    with refused("INVALID_PAYLOAD"):
        await hub.admin.post("/v1/policy", policy=change)


async def test_each_person_has_their_own_rate_limit(hub, ann):
    await set_policy(hub, callsPerMinute=2)
    for api in (ann, await ann.agent(), hub.admin):
        await api.call("up.mirror")
    with refused("RATE_LIMITED"):
        await ann.call("up.mirror")
    await hub.skip(MINUTE // 2)
    assert await ann.call("up.mirror")


async def test_patterns_mask_the_strings_of_a_result(hub, ann):
    await set_policy(hub, maskPatterns=[r"key-\d+", r'\d+"x', "(a+)+$"])
    called = await ann.call("up.mirror", {"note": 'é key-12"x\n', "n": 10**30, "slow": "a" * 5000 + "!"})
    assert called["sanitized"]
    assert called["result"]["structuredContent"] == {
        "note": "é [redacted]\n",
        "n": 10**30,
        "slow": "a" * 5000 + "!",
    }
    assert not (await ann.call("up.echo", {"text": "nothing"}))["sanitized"]


async def test_patterns_mask_an_upstreams_errors_and_questions(hub, ann):
    await set_policy(hub, maskPatterns=["holding", r"key-\d+"])
    with refused("INVALID_PAYLOAD", r"failed \[redacted\]"):
        await ann.call("up.fail", {"how": "rpc_error", "code": -32602})
    asking = await reached(ann, await ann.submit("up.ask", {"message": "Use key-1?"}), "waiting-input")
    assert "Use [redacted]?" in str(asking)


async def test_administrators_open_a_call_only_by_policy_and_on_the_record(hub, ann):
    path = f"/v1/audit/calls/{(await ann.call('up.echo', {'text': 'private'}))['taskId']}/open"
    with refused("FORBIDDEN_ACTION"):
        await hub.admin.post(path)
    await set_policy(hub, auditBodies=True)
    assert (await hub.admin.post(path, reason="Incident"))["arguments"] == {"text": "private"}
    [entry] = (await hub.admin.get("/v1/audit", action="audit"))["items"]
    assert (entry["principal"], entry["facts"]) == ("admin", {"reason": "Incident"})


async def test_the_export_follows_short_pages_to_the_end(hub, ann, tmp_path, monkeypatch):
    monkeypatch.setattr(trail, "STRETCH", 1)
    await ann.call("up.mirror")
    await hub.skip(3 * DAY)
    since, hub.admin = rfc3339(hub.now()), await hub.person("admin", "administrator")
    agent = await (await hub.person("ann")).agent()
    for api in (hub.admin, agent, hub.admin):
        await api.call("up.echo", {"text": "private"})
    lines = (
        await Cli(hub, tmp_path)("audit", "--principal", "ann", "--action", "tool", "--since", since)
    ).stdout
    [entry] = map(jsontext.decode, lines.splitlines())
    assert (entry["subject"], entry["outcome"], entry["token"]["kind"]) == ("up.echo", "delivered", "agent")
    assert "private" not in lines


async def test_the_entries_of_one_task_come_in_one_page_however_long_the_audit(hub, ann, monkeypatch):
    monkeypatch.setattr(trail, "STRETCH", 1)
    task_ids = [(await ann.call("up.mirror"))["taskId"] for _ in range(7)]
    for direction in ({}, {"before": 10**9}):
        page = await hub.admin.get("/v1/audit", taskId=task_ids[3], **direction)
        assert ([entry["taskId"] for entry in page["items"]], page["hasMore"]) == ([task_ids[3]], False)


@pytest.mark.parametrize("direction", [{}, {"before": 10**9}])
async def test_calls_do_not_lengthen_a_search_for_another_action(hub, ann, monkeypatch, direction):
    monkeypatch.setattr(trail, "STRETCH", len((await hub.admin.get("/v1/audit"))["items"]) + 1)
    for number in range(2 * trail.STRETCH):
        await (ann.agent() if number == trail.STRETCH else ann.call("up.mirror"))
    page = await hub.admin.get("/v1/audit", action="token", **direction)
    assert ([entry["action"] for entry in page["items"]], page["hasMore"]) == (["token.create"], False)


@pytest.mark.parametrize("direction", [{}, {"before": 10**9}])
async def test_what_came_long_after_until_is_not_looked_at(hub, ann, monkeypatch, direction):
    await hub.skip(1)
    earlier, until = (await hub.admin.get("/v1/audit"))["items"], rfc3339(hub.now())
    monkeypatch.setattr(trail, "STRETCH", len(earlier))
    await hub.skip(2 * DAY)
    admin = await hub.person("admin", "administrator")
    for _ in range(3):
        await admin.call("up.mirror")
    page = await admin.get("/v1/audit", until=until, **direction)
    assert (sorted(page["items"], key=lambda entry: entry["seq"]), page["hasMore"]) == (earlier, False)
