import hashlib

import pytest
import trio

from store import blobs, jsontext
from tests.hubs import new_key, refused, text_of
from tests.upstreams import tool, until


@pytest.mark.parametrize("size", [10, 300_000])
async def test_a_result_is_kept_as_evidence_under_its_sha(agent, size):
    reply = await agent.call("up.big", {"size": size})

    stored = await agent.request("GET", f"/v1/evidence/{reply['evidenceId']}/content")
    assert text_of(reply["result"]) == "x" * size
    assert stored.json() == reply["result"]
    assert hashlib.sha256(stored.content).hexdigest() == reply["sha256"]
    assert (await agent.get(f"/v1/evidence/{reply['evidenceId']}"))["taskId"] == reply["taskId"]


async def test_damaged_bytes_are_never_returned(hub, agent):
    reply = await agent.call("up.big", {"size": 300_000})
    blobs.path_of(hub.folder, reply["sha256"]).write_bytes(b'{"content":[]}')

    for path in (f"/v1/tasks/{reply['taskId']}/result", f"/v1/evidence/{reply['evidenceId']}/content"):
        with refused("SOURCE_HASH_MISMATCH"):
            await agent.get(path)


async def test_a_damaged_input_is_refused_and_fails_no_list(hub, agent):
    task_id = (await agent.call("up.echo", {"text": "rots"}))["taskId"]
    await hub.services.writer.submit(
        lambda tx: tx.run("UPDATE blobs SET inline = x'7b7d' WHERE task_id = ?", task_id)
    )

    assert {task["taskId"]: task["input"] for task in await agent.get("/v1/tasks")}[task_id] is None
    with refused("SOURCE_HASH_MISMATCH"):
        await agent.get(f"/v1/tasks/{task_id}/input")


async def test_a_call_is_private_even_from_administrators(hub, agent):
    reply = await agent.call("up.echo", {"text": "mine"})

    for other in (hub.admin, await hub.person("bob")):
        assert reply["taskId"] not in [task["taskId"] for task in await other.get("/v1/tasks")]
        for path in (f"/v1/tasks/{reply['taskId']}", f"/v1/evidence/{reply['evidenceId']}"):
            with refused("TARGET_NOT_FOUND"):
                await other.get(path)


async def test_arguments_that_do_not_fit_are_neither_stored_nor_sent(agent, upstream):
    with refused("INVALID_PAYLOAD", 'text.*"string"'):
        await agent.call("up.echo", {"text": 5})

    assert [task["flow"] for task in await agent.get("/v1/tasks")] == ["change-set"]
    assert upstream.count("tools/call") == 0


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (
            {"properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}},
            {"n": 1},
            {"n": "1"},
        ),
        ({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"a": 1}, {"a": 1, "b": 1}),
        ({"properties": {"n": {"maximum": 10**20}}}, {"n": 10**20}, {"n": 10**20 + 1}),
    ],
)
async def test_any_schema_is_listed_as_received_and_enforced(hub, upstream, schema, good, bad):
    upstream.set_tools([tool("shaped", {}) | {"inputSchema": schema}])
    await hub.provider("up", upstream.http())

    assert (await hub.admin.get("/v1/tools"))[0]["inputSchema"] == schema
    assert (await hub.admin.call("up.shaped", good))["result"]["structuredContent"] == good
    with refused("INVALID_PAYLOAD"):
        await hub.admin.call("up.shaped", bad)


async def test_neighbouring_large_numbers_stay_apart(agent):
    key = new_key()
    reply = await agent.call("up.mirror", {"id": 100000000000000000001}, idempotencyKey=key)

    assert reply["result"]["structuredContent"] == {"id": 100000000000000000001}
    with refused("IDEMPOTENCY_MISMATCH"):
        await agent.call("up.mirror", {"id": 100000000000000000000}, idempotencyKey=key)


async def test_every_part_of_a_result_passes_both_doors_unchanged(agent):
    result = {
        "content": [
            {"type": "resource", "resource": {"uri": "a:b", "text": "c"}},
            {"type": "new", "x": 10**30},
        ],
        "structuredContent": {"a": [1]},
        "isError": True,
    }
    arguments = {"result": jsontext.encode(result).decode()}

    assert (await agent.call("up.raw", arguments))["result"] == result
    over_mcp = await agent.rpc("tools/call", name="up.raw", arguments=arguments)
    assert {key: over_mcp[key] for key in result} == result


async def test_half_an_emoji_does_not_lose_a_result(agent):
    cut = r'{"content": [{"type": "text", "text": "\ud83d\ude00 \ud83d \ude00 \\ud83d"}]}'

    assert text_of((await agent.call("up.raw", {"result": cut}))["result"]) == "😀 \ufffd \ufffd \\ud83d"


async def test_a_wait_that_times_out_cancels_nothing(agent, upstream):
    with refused("UPSTREAM_TIMEOUT") as caught:
        await agent.call("up.slow_write", {"value": "once"}, waitMs=0)
    details = caught.value.details
    upstream.release()

    assert details["remoteStoppingVerified"] is False
    assert (await agent.ended(details["taskId"]))["phase"] == "delivered"
    assert upstream.effects == ["once"]


@pytest.mark.parametrize(
    ("failure", "phase"),
    [
        ({"how": "tool_error"}, "delivered"),
        *(({"how": "status", "code": code}, "failed") for code in (400, 401, 403, 429)),
        *(({"how": "rpc_error", "code": code}, "failed") for code in (-32700, -32600, -32601, -32602)),
        ({"how": "status", "code": 500}, "unknown"),
        ({"how": "rpc_error", "code": -32603}, "unknown"),
        ({"how": "garbage"}, "unknown"),
        ({"how": "crash"}, "unknown"),
    ],
)
async def test_a_write_ends_as_far_as_can_be_proved(agent, upstream, failure, phase):
    reply = await agent.rpc("tools/call", name="up.fail", arguments=failure)

    task = await agent.get(f"/v1/tasks/{reply['_meta']['hub/taskId']}")
    assert (task["phase"], len(upstream.effects)) == (phase, 1)
    assert text_of(reply).startswith("OUTCOME_UNKNOWN") == (phase == "unknown")


@pytest.mark.parametrize("declaration", [{"tools": {"fail": {"effect": "read"}}}])
async def test_a_lost_read_has_simply_failed(agent):
    with refused("RUNTIME_FAILED") as caught:
        await agent.call("up.fail", {"how": "garbage"})
    assert caught.value.details["phase"] == "failed"


@pytest.mark.parametrize("declaration", [{"tools": {"fail": {"effect": "read"}}}])
async def test_a_failure_is_read_again_under_its_key_and_a_new_key_asks_anew(agent):
    failed = []
    for key in ("first-key", "first-key", "other-key"):
        with refused("RUNTIME_FAILED") as caught:
            await agent.call("up.fail", {"how": "garbage"}, idempotencyKey=key)
        failed.append(caught.value.details["taskId"])
    assert failed[0] == failed[1] != failed[2]


async def test_a_list_and_a_detail_give_the_same_view_of_a_task(agent):
    task_id = (await agent.call("up.echo", {"text": "seen"}))["taskId"]
    [listed] = [task for task in await agent.get("/v1/tasks") if task["taskId"] == task_id]

    assert listed.items() <= (await agent.get(f"/v1/tasks/{task_id}")).items()
    stated = {
        "tenant": "default",
        "scope": "main",
        "flow": "tool-call",
        "flowVersion": 1,
        "pendingInputs": [],
    }
    assert stated.items() <= listed.items()
    assert all(listed[field] for field in ("principal", "title", "inputRevisionId", "revision"))


async def test_a_write_to_a_server_that_is_down_has_failed_and_the_others_go_on(hub, agent, upstream):
    await hub.provider("other", upstream.stdio())
    await agent.call("up.echo", {"text": "warm"})
    upstream.stop()

    with refused("SOURCE_UNREACHABLE") as caught:
        await agent.call("up.write")
    assert caught.value.details["phase"] == "failed"
    assert text_of((await agent.call("other.echo", {"text": "here"}))["result"]) == "here"


async def test_a_dangerous_tool_runs_only_with_the_digest_of_its_arguments(agent, upstream):
    with refused("CONFIRMATION_REQUIRED") as caught:
        await agent.call("up.destroy", {"value": "a"})
    digest = caught.value.details["argsDigest"]

    with refused("CONFIRMATION_STALE"):
        await agent.call("up.destroy", {"value": "b"}, confirmation=digest)
    await agent.call("up.destroy", {"value": "a"}, confirmation=digest)
    assert upstream.effects == ["a"]


async def test_the_catalog_is_each_identitys_own_and_tagged(hub, agent):
    first = await agent.request("GET", "/v1/tools")
    unchanged = {"if-none-match": first.headers["etag"]}
    guest = await hub.person("gil", "guest")

    assert first.headers["vary"] == "Authorization"
    assert (await agent.request("GET", "/v1/tools", headers=unchanged)).status_code == 304
    assert (await guest.request("GET", "/v1/tools", headers=unchanged)).json() == {"data": []}

    [provider] = await hub.admin.get("/v1/providers")
    await hub.admin.post(f"/v1/assets/{provider['id']}/disable")
    assert (await agent.request("GET", "/v1/tools", headers=unchanged)).json() == {"data": []}
    with refused("TARGET_NOT_FOUND"):
        await agent.call("up.echo", {"text": "gone"})


@pytest.mark.parametrize("settings", [{"max_running_tasks": 4, "max_queued_tasks": 2}])
async def test_a_full_lane_queues_in_order_up_to_a_limit_and_holds_up_nobody_else(hub, agent, upstream):
    await agent.submit("up.slow_write", {"value": "first"})
    await until(lambda: upstream.effects)
    queued = [await agent.submit("up.write", {"value": value}) for value in ("second", "third")]

    with refused("RATE_LIMITED"):
        await agent.submit("up.write")
    await hub.admin.call("up.write", {"value": "another's"})
    upstream.release()
    await agent.ended(queued[-1])
    assert upstream.effects == ["first", "another's", "second", "third"]


@pytest.mark.parametrize("settings", [{"max_running_tasks": 4}])
async def test_a_queued_task_is_not_sent_once_its_provider_is_disabled(hub, agent, upstream):
    await agent.submit("up.slow_write", {"value": "running"})
    queued = await agent.submit("up.write", {"value": "queued"})
    await until(lambda: upstream.effects)
    [provider] = await hub.admin.get("/v1/providers")
    await hub.admin.post(f"/v1/assets/{provider['id']}/disable")
    upstream.release()

    assert (await agent.ended(queued))["error"]["code"] == "SOURCE_NOT_APPROVED"
    assert upstream.effects == ["running"]


async def test_tasks_are_listed_newest_first_filtered_before_paging(hub, agent):
    made = []
    for number in range(5):
        made.append(await agent.submit("up.echo", {"text": str(number)}))
        await agent.submit("up.echo", {"text": "hidden"}, private=True)
        await hub.skip(1)
    await agent.ended(made[-1])

    first = await hub.admin.get("/v1/tasks", limit=3)
    rest = await hub.admin.get("/v1/tasks", limit=2, before=first[-1]["taskId"])
    assert [task["taskId"] for task in first + rest] == made[::-1]
    assert first[0]["input"] == {"text": "4"}
    assert await hub.admin.get("/v1/tasks", phase="failed") == []
    for limit in (0, 101, "many"):
        with refused("INVALID_PAYLOAD", "limit"):
            await agent.get("/v1/tasks", limit=limit)


@pytest.mark.parametrize("declaration", [{"readers": ["ada"]}])
async def test_work_is_no_more_visible_than_its_providers_readers(hub, agent):
    task_id = await agent.submit("up.echo", {"text": "restricted"})

    assert await hub.admin.get("/v1/tools") == []
    with refused("TARGET_NOT_FOUND"):
        await hub.admin.get(f"/v1/tasks/{task_id}")


async def test_many_calls_at_once_each_get_their_own_answer(agent):
    answers = {}

    async def call(text):
        answers[text] = text_of((await agent.call("up.echo", {"text": text}))["result"])

    async with trio.open_nursery() as nursery:
        for number in range(80):
            nursery.start_soon(call, str(number))
    assert answers == {str(number): str(number) for number in range(80)}


async def test_a_page_of_tasks_begins_only_at_a_tasks_id(agent):
    with refused("INVALID_PAYLOAD", "before"):
        await agent.get("/v1/tasks", before="yesterday")
