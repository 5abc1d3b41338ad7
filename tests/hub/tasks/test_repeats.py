import pytest
import trio

from store import receipts
from store.ids import DAY, HOUR
from store.receipts import Attempt
from store.tasks import records
from tests.hubs import new_key, refused, text_of
from tests.upstreams import until


async def write(agent, tool="up.slow_write", **arguments):
    return await agent.rpc("tools/call", name=tool, arguments=arguments or {"value": "once"})


async def write_and_hang_up(hub, agent, upstream):
    async with trio.open_nursery() as nursery:
        nursery.start_soon(write, agent)
        await until(lambda: upstream.effects)
        nursery.cancel_scope.cancel()
    task_id = (await agent.get("/v1/tasks"))[0]["taskId"]
    await until(lambda: records.get(hub.services.db, task_id).left_at)
    return task_id


async def test_fifty_calls_with_one_key_reach_the_upstream_once(agent, upstream):
    key, replies = new_key(), []

    async def call():
        replies.append(await agent.call("up.write", {"value": "once"}, idempotencyKey=key))

    async with trio.open_nursery() as nursery:
        for _ in range(50):
            nursery.start_soon(call)

    assert upstream.effects == ["once"]
    assert len({(reply["taskId"], reply["evidenceId"]) for reply in replies}) == 1
    assert sum(not reply["deduplicated"] for reply in replies) == 1


async def test_a_key_matches_by_meaning_and_only_for_its_own_caller(hub, agent):
    body = b'{"idempotencyKey": "the-same-key", "arguments": %s}'
    first, again = [
        (await agent.request("POST", "/v1/tools/up.mirror/call", body % spelling)).json()["data"]
        for spelling in (b'{"a": 1.0, "b": "\\u00e9"}', '{ "b":"é","a":1 }'.encode())
    ]
    anothers = await hub.admin.call("up.mirror", {"other": 1}, idempotencyKey="the-same-key")

    assert (again["taskId"], again["deduplicated"]) == (first["taskId"], True)
    assert anothers["deduplicated"] is False


async def test_keys_from_a_clock_that_was_ahead_stay_and_hold_up_no_others(hub, agent, monkeypatch):
    def kept():
        return set(hub.services.db.values("SELECT key FROM receipts"))

    monkeypatch.setattr("store.receipts._PRUNED_AT_ONCE", 2)
    await hub.skip(DAY + HOUR)
    await until(lambda: not kept())
    ahead = [Attempt("someone", "main", "act", f"ahead-{number}", "") for number in range(5)]

    def keep_ahead(tx):
        now = tx.now
        for years, attempt in enumerate(ahead, 1):
            tx.now = now + years * 365 * DAY
            receipts.keep(tx, attempt, {"was": "first"})
        tx.now = now

    await hub.services.writer.submit(keep_ahead)
    await agent.call("up.write", {"value": "a"})
    await hub.skip(DAY + HOUR)
    await until(lambda: kept() == {attempt.key for attempt in ahead})

    assert receipts.replay(hub.services.db, ahead[0]) == {"was": "first"}


async def test_a_key_is_good_for_a_day(hub, agent, upstream):
    key = new_key()
    await agent.call("up.write", {"value": "a"}, idempotencyKey=key)
    await hub.skip(DAY - HOUR)
    await agent.call("up.write", {"value": "a"}, idempotencyKey=key)
    await hub.skip(2 * HOUR)
    await until(lambda: not hub.services.db.value("SELECT count(*) FROM receipts"))
    await agent.call("up.write", {"value": "b"}, idempotencyKey=key)

    assert upstream.effects == ["a", "b"]


async def test_a_keyless_write_repeated_after_a_disconnect_is_sent_once(hub, agent, upstream):
    task_id = await write_and_hang_up(hub, agent, upstream)
    upstream.release()

    repeat = await write(agent)
    assert repeat["_meta"]["hub/taskId"] == task_id
    assert "not sent again" in text_of(repeat)
    assert upstream.effects == ["once"]

    await write(agent)
    assert upstream.effects == ["once", "once"], "after an answer, a repeat is a new call"


async def test_a_caller_who_left_an_hour_ago_makes_a_new_call(hub, agent, upstream):
    await write_and_hang_up(hub, agent, upstream)
    upstream.release()
    await hub.skip(HOUR + 1)

    await write(agent)
    assert upstream.effects == ["once", "once"]


@pytest.mark.parametrize("settings", [{"call_wait_seconds": 0.05}])
async def test_a_keyless_write_repeated_after_a_timeout_is_sent_once(agent, upstream):
    first, second = await write(agent), await write(agent)
    task_id = first["_meta"]["hub/taskId"]
    upstream.release()

    assert text_of(first).startswith("UPSTREAM_TIMEOUT")
    assert task_id in text_of(first)
    assert second["_meta"]["hub/taskId"] == task_id
    assert (await agent.ended(task_id))["phase"] == "delivered"
    assert upstream.effects == ["once"]


@pytest.mark.parametrize("settings", [{"call_wait_seconds": 0.05}])
@pytest.mark.parametrize("declaration", [{"workers": ["absent"]}])
async def test_a_repeat_is_a_new_call_once_its_caller_has_read_that_the_first_never_ran(agent):
    task_id = (await write(agent))["_meta"]["hub/taskId"]
    await agent.post(f"/v1/tasks/{task_id}/cancel")
    assert (await agent.ended(task_id))["phase"] == "cancelled"

    assert (await write(agent))["_meta"]["hub/taskId"] != task_id


async def test_an_unknown_write_is_never_sent_again_however_late_the_repeat(hub, agent, upstream):
    await write(agent, "up.fail", how="garbage")
    await hub.skip(2 * DAY)

    assert text_of(await write(agent, "up.fail", how="garbage")).startswith("OUTCOME_UNKNOWN")
    assert len(upstream.effects) == 1


async def test_another_callers_write_or_other_arguments_join_nothing(hub, agent, upstream):
    await write_and_hang_up(hub, agent, upstream)
    upstream.release()

    await write(hub.admin)
    await write(agent, value="other")
    assert upstream.effects == ["once", "once", "other"]


async def test_a_hand_over_is_admitted_once_per_key(agent):
    key = new_key()
    first = await agent.submit("up.echo", {"text": "a"}, idempotencyKey=key)

    assert await agent.submit("up.echo", {"text": "a"}, idempotencyKey=key) == first
    with refused("IDEMPOTENCY_MISMATCH"):
        await agent.submit("up.echo", {"text": "a"}, idempotencyKey=key, private=True)
