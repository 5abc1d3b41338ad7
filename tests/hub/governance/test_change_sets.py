import pytest
import trio

from store.assets import changes, kinds
from store.assets.kinds import Kind, Reference
from store.assets.records import Item
from store.errors import HubError
from store.ids import DAY
from tests.cli import Cli
from tests.hubs import refused


@pytest.fixture(autouse=True)
def _kinds(monkeypatch):
    def needs(_db, _asset, revision):
        return [Reference("note", name) for name in revision.manifest.get("needs", ())]

    for kind in (Kind("note", needs=needs), Kind("fence", guard=True), Kind("timer", needs_activation=True)):
        monkeypatch.setitem(kinds.by_name(), kind.name, kind)


async def propose(hub, api, kind="note", **manifests):
    caller, items = hub.caller(api), [Item(kind, name, manifest) for name, manifest in manifests.items()]
    return await hub.services.writer.submit(changes.propose, caller, caller.scopes(None)[0], "Notes", items)


async def view(hub, proposal):
    return await hub.admin.get(f"/v1/approvals/{proposal['approvalId']}")


async def states(hub):
    return {asset["name"]: asset["state"] for asset in await hub.admin.get("/v1/assets")}


async def test_two_administrators_at_once_give_one_decision(hub):
    bea, outcomes = await hub.person("bea", "administrator"), []
    proposal = await propose(hub, await hub.person("ann"), a={}, b={})
    assert await states(hub) == {"a": "draft", "b": "draft"}

    async def decide(api, approve):
        try:
            outcomes.append(await api.decide(proposal, approve))
        except HubError as error:
            outcomes.append(error)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(decide, hub.admin, True)
        nursery.start_soon(decide, bea, False)
    won, lost = sorted(outcomes, key=lambda outcome: isinstance(outcome, HubError))
    assert (lost.code, lost.details["decider"]) == ("DECISION_CONFLICT", won["decider"])
    assert set((await states(hub)).values()) == {"running" if won["status"] == "approved" else "declined"}


async def test_a_decision_needs_the_exact_binding(hub):
    shown = await view(hub, await propose(hub, hub.admin, a={}))
    binding = {key: shown[key] for key in ("inputRevisionId", "targetIdentity", "actionDigest")}
    for key in binding:
        with refused("APPROVAL_STALE"):
            await hub.admin.post(
                f"/v1/approvals/{shown['approvalId']}/decision", approve=True, binding=binding | {key: "x"}
            )
    assert shown["eligibility"] == {"mayDecide": True, "decisionMode": "self"}


async def test_a_request_is_blocked_until_what_it_needs_is_approved(hub):
    proposal = await propose(hub, hub.admin, a={"needs": ["b", "c"]}, b={})
    assert (await view(hub, proposal))["blockedBy"] == [
        {"kind": "note", "name": "c", "state": "absent", "neededBy": "note a"}
    ]
    with refused("DEPENDENCY_NOT_APPROVED"):
        await hub.admin.decide(proposal)
    await hub.admin.decide(await propose(hub, hub.admin, c={}))
    assert (await hub.admin.decide(proposal))["status"] == "approved"


async def test_a_new_set_replaces_ones_own_and_another_persons_only_once_approved(hub):
    ann, bob = await hub.person("ann"), await hub.person("bob")
    first = await propose(hub, ann, a={"v": 1}, b={}, c={})
    second = await propose(hub, ann, a={"v": 2}, b={})
    assert second["superseded"] == [first["approvalId"]]
    told = {event["type"]: event for event in (await ann.get("/v1/notifications"))["items"]}
    assert told["approval.superseded"]["supersededBy"] == second["approvalId"]
    assert await states(hub) == {"a": "draft", "b": "draft", "c": "superseded"}
    rival = await propose(hub, bob, a={"v": 3})
    assert (await view(hub, second))["status"] == "pending"
    await hub.admin.decide(second)
    with refused("APPROVAL_STALE"):
        await hub.admin.decide(rival)
    assert (await propose(hub, bob, a={"v": 2}))["deduplicated"]


async def test_a_request_expires_or_is_withdrawn(hub):
    ann = await hub.person("ann")
    left, withdrawn = await propose(hub, ann, a={}), await propose(hub, ann, b={})
    await ann.post(f"/v1/tasks/{withdrawn['taskId']}/cancel")
    await hub.skip(14 * DAY)
    hub.admin = await hub.person("admin", "administrator")
    assert (await hub.admin.ended(left["taskId"]))["phase"] == "failed"
    assert [request["status"] for request in await hub.admin.get("/v1/approvals")] == ["expired", "withdrawn"]


async def test_disabling_a_guard_takes_a_decision(hub):
    proposal = await propose(hub, hub.admin, "fence", a={})
    await hub.admin.decide(proposal)
    for approve, state in ((False, "running"), (True, "disabled")):
        await hub.admin.decide(
            await hub.admin.post(f"/v1/assets/{proposal['assets'][0]['id']}/disable"), approve
        )
        assert await states(hub) == {"a": state}


async def test_what_runs_as_its_owner_waits_for_them(hub):
    ann = await hub.person("ann")
    proposal = await propose(hub, ann, "timer", a={})
    await hub.admin.decide(proposal)
    assert await states(hub) == {"a": "approved"}
    path = f"/v1/assets/{proposal['assets'][0]['id']}/activate"
    with refused("FORBIDDEN_ACTION"):
        await hub.admin.post(path)
    assert (await ann.post(path))["state"] == "running"


async def test_a_private_execution_is_seen_by_its_owner_and_administrators(hub, upstream):
    ann, bob = await hub.person("ann"), await hub.person("bob")
    await hub.provider("up", upstream.http(), declaration={"executionIsChange": True})
    await ann.submit("up.write", {"value": "exact"}, private=True)
    [request] = await ann.get("/v1/approvals", status="pending")
    assert (await view(hub, request))["arguments"] == {"value": "exact"}
    assert await bob.get("/v1/approvals", status="pending") == []
    with refused("TARGET_NOT_FOUND"):
        await bob.get(f"/v1/approvals/{request['approvalId']}")


async def test_a_providers_tools_are_kept_from_those_outside_its_readers(hub, upstream):
    ann, bob = await hub.person("ann"), await hub.person("bob")
    asset_id = await hub.provider("up", upstream.http(), declaration={"readers": ["ann"]})
    [request] = await bob.get("/v1/approvals")
    for path in (
        f"/v1/assets/{asset_id}",
        f"/v1/assets/{asset_id}/diff",
        f"/v1/approvals/{request['approvalId']}",
    ):
        assert b"slow_write" in (await ann.request("GET", path)).content
        assert b"slow_write" not in (await bob.request("GET", path)).content


async def test_requests_come_in_pages_or_all_at_once(hub, tmp_path):
    ids = sorted([(await propose(hub, hub.admin, **{name: {}}))["approvalId"] for name in "abcde"])
    await hub.admin.decide({"approvalId": ids[1]})
    page = await hub.admin.get("/v1/approvals", after=ids[0], limit=2)
    assert [request["approvalId"] for request in page] == ids[1:3]
    waiting = await Cli(hub, tmp_path).json("approvals")
    assert [request["approvalId"] for request in waiting] == [ids[0], *ids[2:]]
