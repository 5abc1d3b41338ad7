import hashlib

import pytest
import trio

from store import outbox
from store.ids import DAY
from tests.hub.events.feeds import SMALL_WINDOW, a_task, emit, pruned_past, seqs
from tests.hubs import refused


async def test_every_feed_projects_a_call_alike_and_holds_its_bodies_by_reference(hub, upstream):
    await hub.provider("up", upstream.http())
    call = await hub.admin.call("up.echo", {"text": "a private thought"})

    reply = await hub.admin.request("GET", f"/v1/tasks/{call['taskId']}/events")
    accepted, running, *_, delivered = events = reply.json()["data"]["items"]
    assert "private thought" not in reply.text
    assert (accepted["type"], running["type"], delivered["type"]) == (
        "task.accepted",
        "task.running",
        "task.delivered",
    )
    assert accepted.keys() == running.keys() == delivered.keys()
    assert (accepted["tool"], running["fence"], delivered["status"]) == ("up.echo", 1, "delivered")
    assert (await hub.admin.get("/v1/notifications", cursor=accepted["seq"] - 1))["items"] == [delivered]
    assert (await hub.admin.get("/v1/events", cursor=accepted["seq"] - 1))["items"] == events

    [retained] = delivered["content"]["retained"]
    assert retained["id"] == call["evidenceId"]
    for reference in [retained, *(event["content"] for event in events)]:
        body = await hub.admin.request("GET", reference["downloadPath"])
        assert (
            body.headers["x-content-sha256"]
            == hashlib.sha256(body.content).hexdigest()
            == reference["sha256"]
        )
        assert reference.get("size") in (None, len(body.content))


async def test_a_private_call_is_in_nobody_elses_feeds(hub, upstream):
    await hub.provider("up", upstream.http())
    bob, start = await hub.person("bob"), (await hub.admin.get("/v1/notifications"))["cursor"]
    task_id = (await bob.call("up.echo", {"text": "mine"}))["taskId"]
    [delivered] = (await bob.get("/v1/notifications", cursor=start))["items"]

    for feed in ("/v1/notifications", "/v1/events"):
        page = await hub.admin.get(feed, cursor=start)
        assert (page["items"], page["cursor"]) == ([], delivered["seq"])
    for path in (
        f"/v1/tasks/{task_id}/events",
        delivered["content"]["downloadPath"],
        "/v1/events/9999/content",
    ):
        with refused("TARGET_NOT_FOUND"):
            await hub.admin.get(path)
    with refused("FORBIDDEN_ACTION"):
        await bob.get("/v1/events")


async def test_an_unknown_outcome_has_one_name_in_its_task_and_another_as_a_notification(hub, upstream):
    await hub.provider("up", upstream.http())
    with refused("OUTCOME_UNKNOWN") as caught:
        await hub.admin.call("up.fail", {"how": "status", "code": 500})
    last = (await hub.admin.get(f"/v1/tasks/{caught.value.details['taskId']}/events"))["items"][-1]
    assert (last["type"], last["code"]) == ("task.unknown", "OUTCOME_UNKNOWN")
    assert (await hub.admin.get("/v1/notifications"))["items"][-1] == last | {"type": "operation.unknown"}


async def test_deciders_hear_of_a_private_tasks_approval_without_its_body(hub, upstream):
    await hub.provider("up", upstream.http(), declaration={"executionIsChange": True})
    bob, eve = await hub.person("bob"), await hub.person("eve")
    start = (await eve.get("/v1/notifications"))["cursor"]
    task_id = await bob.submit("up.write", {"value": "x"}, private=True)

    for feed in ("/v1/notifications", "/v1/events"):
        [told] = (await hub.admin.get(feed, cursor=start))["items"]
        assert (told["type"], told["taskId"], told["content"]) == ("approval.requested", task_id, None)
    with refused("TARGET_NOT_FOUND"):
        await hub.admin.get(f"/v1/events/{told['seq']}/content")
    assert (await eve.get("/v1/notifications", cursor=start))["items"] == []


async def test_hidden_events_are_left_out_before_the_page_is_cut(hub):
    bob, mine = await hub.person("bob"), []
    for _ in range(3):
        await emit(hub, 5, to=hub.admin)
        mine += await emit(hub, to=bob)
    [last] = await emit(hub, to=hub.admin)

    first = await bob.get("/v1/notifications", limit=2)
    second = await bob.get("/v1/notifications", limit=2, cursor=first["cursor"])
    assert (seqs(first), first["hasMore"], first["cursor"]) == (mine[:2], True, mine[1])
    assert (seqs(second), second["hasMore"], second["cursor"]) == (mine[2:], False, last)


async def test_an_illegal_limit_cursor_or_wait_is_refused_and_never_clamped(hub):
    task = f"/v1/tasks/{await a_task(hub)}/events"
    cursors = ["-1", "x", "", "1.5", "9999", str(2**64)]
    wrong = {
        task: {"limit": [0, 501], "waitMs": [-1, 30_001, "soon"], "after": cursors},
        "/v1/notifications": {"limit": [0, 201, "all"], "cursor": cursors},
        "/v1/events": {"limit": [0, 201], "cursor": cursors},
        "/v1/notifications/stream": {"cursor": cursors},
    }
    for path, fields in wrong.items():
        for field, values in fields.items():
            for value in values:
                with refused("INVALID_PAYLOAD"):
                    await hub.admin.get(path, **{field: value})


async def test_a_long_poll_is_woken_by_its_tasks_commit_and_an_empty_one_keeps_the_cursor(hub):
    task_id = await a_task(hub)
    path = f"/v1/tasks/{task_id}/events"
    after = (await hub.admin.get(path))["after"]
    await emit(hub)
    empty = await hub.admin.get(path, after=after, waitMs=10)
    assert (empty["items"], empty["after"]) == ([], after)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(later, lambda: emit(hub, kind="anything.new", task_id=task_id, step=3))
        with trio.fail_after(10):
            [event] = (await hub.admin.get(path, after=after, waitMs=30_000))["items"]
    assert (event["type"], event["facts"]) == ("anything.new", {"step": 3})
    assert event["seq"] not in seqs(await hub.admin.get("/v1/notifications"))


async def later(act):
    await trio.testing.wait_all_tasks_blocked(0.02)
    await act()


@SMALL_WINDOW
async def test_a_waiting_long_poll_is_not_expired_by_other_tasks(hub):
    task_id = await a_task(hub)
    path = f"/v1/tasks/{task_id}/events"
    after = (await hub.admin.get(path))["after"]

    async def flood():
        await pruned_past(hub, (await emit(hub, 100))[50])
        await emit(hub, kind="task.running", task_id=task_id)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(later, flood)
        page = await hub.admin.get(path, after=after, waitMs=30_000)
    assert [event["type"] for event in page["items"]] == ["task.running"]

    for _ in range(8):
        await emit(hub, 5)
        page = await hub.admin.get(path, after=page["after"])
    await pruned_past(hub, page["replayWindow"]["maxCursor"] - 20)
    assert (await hub.admin.get(path, after=page["after"]))["items"] == []


@SMALL_WINDOW
async def test_past_the_window_cursors_and_bodies_expire_and_evidence_stays(hub, upstream):
    await hub.provider("up", upstream.http())
    task = f"/v1/tasks/{(await hub.admin.call('up.echo', {'text': 'kept'}))['taskId']}/events"
    old = (await hub.admin.get(task))["items"][-1]
    newer = await emit(hub, 100)
    await pruned_past(hub, newer[-31])

    page = await hub.admin.get("/v1/notifications")
    floor = page["replayWindow"]["minCursor"]
    assert seqs(page) == [seq for seq in newer if seq > floor]
    assert 10 <= len(page["items"]) <= 30
    assert (await hub.admin.get("/v1/notifications", cursor=floor)) == page
    for path, query in [
        ("/v1/notifications", {"cursor": floor - 1}),
        ("/v1/notifications/stream", {"cursor": old["seq"]}),
        (task, {"after": old["seq"]}),
        (old["content"]["downloadPath"], {}),
    ]:
        with refused("CURSOR_EXPIRED") as caught:
            await hub.admin.get(path, **query)
        assert caught.value.details == {"minCursor": floor}
    assert "kept" in (await hub.admin.request("GET", old["content"]["retained"][0]["downloadPath"])).text


@pytest.mark.parametrize("settings", [{"min_events": 10}])
async def test_old_events_are_pruned_but_never_the_latest_nor_young_ones(hub):
    old = await emit(hub, 2500)
    await hub.skip(6 * DAY)
    young = await emit(hub, 20)
    await hub.skip(2 * DAY)
    await pruned_past(hub, old[-1])
    assert seqs(await (await hub.person("bob")).get("/v1/notifications")) == young

    await hub.skip(30 * DAY)
    await pruned_past(hub, young[9])
    assert seqs(await (await hub.person("bob")).get("/v1/notifications")) == young[10:]


async def test_a_floor_raised_past_the_head_expires_every_cursor_and_reuses_no_seq(hub):
    [old] = await emit(hub)
    await hub.services.writer.submit(outbox.raise_floor, 5000)
    with refused("CURSOR_EXPIRED"):
        await hub.admin.get("/v1/notifications", cursor=old)
    await emit(hub)
    [seq] = seqs(await hub.admin.get("/v1/notifications"))
    assert seq > 5000
