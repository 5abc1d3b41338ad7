import pytest
import trio

from store import jsontext
from store.tasks import records
from tests.hub.mcp.wire import (
    ASKS,
    HANDSHAKE,
    MODERN,
    OLDEST,
    TASKS,
    RpcError,
    Wire,
    both_eras,
    code_of,
    says,
    text_of,
)
from tests.upstreams import tool, until

impatient = pytest.mark.parametrize("settings", [{"call_wait_seconds": 0.05}])


def caller_has_left(hub):
    return hub.services.db.value("SELECT count(*) FROM tasks WHERE left_at IS NOT NULL")


@both_eras
@pytest.mark.parametrize("upstream_options", [[], ["--modern"]])
async def test_a_result_of_either_era_suits_the_client_and_its_evidence_is_unchanged(
    hub, upstream, revision, upstream_options
):
    await hub.provider("up", upstream.stdio(*upstream_options))
    sent = (
        '{"resultType": "complete", "content": [], "structuredContent": [100000000000000000001],'
        ' "_meta": {"theirs": 1, "hub/evidenceId": "forged", "hub/error": {}}}'
    )
    wire = Wire(hub.admin, revision)
    result = await wire.call("up.raw", {"result": sent})
    numbers = [100000000000000000001]
    assert result["structuredContent"] == (numbers if revision == MODERN else {"result": numbers})
    assert ("resultType" in result) == (revision == MODERN)
    assert result["_meta"]["theirs"] == 1
    assert "hub/error" not in result["_meta"]
    [evidence] = (
        await wire.rpc("resources/read", uri=f"hub://evidence/{result['_meta']['hub/evidenceId']}")
    )["contents"]
    assert (evidence["text"], evidence["_meta"]["hub/sha256"]) == (sent, jsontext.sha256(sent.encode()))


async def test_older_clients_get_nothing_that_their_revision_lacks(hub, upstream):
    upstream.set_tools([tool("raw", {"readOnlyHint": True}) | {"outputSchema": {"type": "array"}}])
    await hub.provider("up", upstream.stdio())
    for revision in (HANDSHAKE, MODERN):
        listed = (await Wire(hub.admin, revision).rpc("tools/list"))["tools"][-1]
        assert ("outputSchema" in listed) == (revision == MODERN)
    linked = {"result": '{"content": [{"type": "resource_link", "name": "a", "uri": "file:///a"}]}'}
    assert "file:///a" in text_of(await Wire(hub.admin, OLDEST).call("up.raw", linked))
    assert (await Wire(hub.admin).call("up.raw", linked))["content"][0]["type"] == "resource_link"


@both_eras
async def test_a_key_is_minted_or_honoured(agent, upstream, revision):
    wire = Wire(agent, revision)
    key = (await wire.call("up.write", {"value": "a"}))["_meta"]["hub/idempotencyKey"]
    assert (await wire.call("up.write", {"value": "a"}, idempotencyKey=key))["_meta"]["hub/deduplicated"]
    assert code_of(await wire.call("up.write", {"value": "b"}, idempotencyKey=key)) == "IDEMPOTENCY_MISMATCH"
    assert code_of(await wire.call("up.write", idempotencyKey=5)) == "INVALID_PAYLOAD"
    assert code_of(await wire.call("up.absent")) == "TARGET_NOT_FOUND"
    await wire.call("up.write", {"value": "a"})
    assert upstream.effects == ["a", "a"]


async def test_a_key_among_the_arguments_must_agree_with_the_one_in_meta(agent):
    upload = {"name": "a.txt", "text": "a", "idempotencyKey": "key-0001"}
    wire = Wire(agent)
    assert (
        code_of(await wire.call("hub.upload_original", upload, idempotencyKey="key-0002"))
        == "INVALID_PAYLOAD"
    )
    first = await wire.call("hub.upload_original", upload, idempotencyKey="key-0001")
    assert not first["isError"]
    assert (await wire.call("hub.upload_original", upload, idempotencyKey=None))["_meta"] == first["_meta"]


async def test_a_refusal_echoes_the_callers_key_and_makes_none_up(hub):
    wire, key = Wire(hub.admin), {"idempotencyKey": "key-0001"}
    for result, echoed in [
        (await wire.call("up.absent", **key), "key-0001"),
        (await wire.call("hub.task_status", **key), "key-0001"),
        (await wire.call("hub.task_status", key), "key-0001"),
        (await wire.call("up.absent", key), None),
        (await wire.call("up.absent", idempotencyKey="x" * 201), None),
    ]:
        assert (result["isError"], result["_meta"].get("hub/idempotencyKey")) == (True, echoed)


@pytest.mark.parametrize("settings", [{"require_idempotency_key": True}])
async def test_a_key_can_be_required(agent):
    assert code_of(await Wire(agent).call("up.write")) == "INVALID_PAYLOAD"
    assert text_of(await Wire(agent).call("up.write", {"value": "a"}, idempotencyKey="key-0001")) == "wrote a"


@both_eras
async def test_progress_is_streamed_only_when_there_is_some(agent, revision):
    wire, meta = Wire(agent, revision), {"progressToken": "mine"}
    assert (
        text_of(await wire.rpc("tools/call", name="up.progress", arguments={"steps": 3}, _meta=meta))
        == "done"
    )
    assert [each["params"] for each in wire.notifications] == [
        meta | {"progress": n, "total": 3} for n in (1, 2, 3)
    ]
    await wire.rpc("tools/call", name="up.mirror", _meta=meta)
    assert wire.response.headers["content-type"] == "application/json"


@impatient
async def test_a_wait_that_times_out_points_to_the_task(agent, upstream):
    wire = Wire(agent)
    result = await wire.call("up.slow_write", {"value": "a"})
    task_id = result["_meta"]["hub/taskId"]
    assert code_of(result) == "UPSTREAM_TIMEOUT"
    assert f'hub.task_result with taskId "{task_id}"' in text_of(result)
    upstream.release()
    assert text_of((await wire.control("task_result", taskId=task_id, waitMs=30_000))["result"]) == "wrote a"
    await agent.ended((await wire.call("up.slow_write", {"value": "a"}))["_meta"]["hub/taskId"])
    assert upstream.effects == ["a", "a"]


@pytest.mark.parametrize("way", ["notice", "close", "close a batch"])
async def test_a_write_that_is_repeated_after_its_caller_left_is_sent_once(hub, agent, upstream, way):
    wire = Wire(agent, OLDEST)
    request = wire.request("tools/call", name="up.slow_write", arguments={"value": "a"})
    async with trio.open_nursery() as nursery:
        nursery.start_soon(wire.post, [request] if way == "close a batch" else request)
        await until(lambda: upstream.effects)
        if way == "notice":
            await wire.post(
                {
                    "jsonrpc": "2.0",
                    "method": "notifications/cancelled",
                    "params": {"requestId": request["id"]},
                }
            )
        else:
            nursery.cancel_scope.cancel()
    await until(lambda: caller_has_left(hub))
    upstream.release()
    repeated = text_of(await wire.call("up.slow_write", {"value": "a"}))
    assert "not sent again" in repeated
    assert repeated.endswith("wrote a")
    assert (upstream.effects, upstream.count("notifications/cancelled")) == (["a"], 0)


async def test_a_cancel_notice_ends_nobody_elses_wait_and_undoes_no_answer(hub, agent, upstream):
    wire, results = Wire(agent), []
    request = wire.request("tools/call", name="up.slow_write", arguments={"value": "a"})
    notice = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request["id"]}}

    async def call():
        results.append(text_of(await wire.send(request)))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(call)
        await until(lambda: upstream.effects)
        await Wire(await hub.person("bea")).post(notice)
        upstream.release()
    await wire.post(notice)
    await call()
    assert results == ["wrote a", "wrote a"]


@both_eras
@pytest.mark.parametrize("upstream_options", [[], ["--modern"]])
async def test_an_upstreams_question_reaches_the_user(hub, upstream, revision, upstream_options):
    await hub.provider("up", upstream.stdio(*upstream_options))
    wire = await Wire(hub.admin, revision, answer=says("accept", name="Ann")).initialize()
    assert text_of(await wire.call("up.ask", {"message": "Who?"})) == "hello Ann"
    assert ([question["message"] for question in wire.questions], upstream.effects) == (["Who?"], ["Ann"])


@both_eras
async def test_without_elicitation_the_model_passes_the_answer_on(agent, revision):
    wire = Wire(agent, revision)
    result = await wire.call("up.ask", {"message": "Who?"})
    task_id = result["_meta"]["hub/taskId"]
    assert code_of(result) == "INPUT_REQUIRED"
    assert "Who?" in text_of(result)
    assert (await wire.control("task_result", taskId=task_id))["phase"] == "waiting-input"
    await wire.control("respond", taskId=task_id, response={"name": "Ann"})
    assert text_of((await wire.control("task_result", taskId=task_id))["result"]) == "hello Ann"


async def test_request_state_serves_only_its_own_person_and_request(hub, agent):
    wire, call = Wire(agent, MODERN, ASKS), {"name": "up.ask", "arguments": {}}
    state = (await wire.rpc("tools/call", **call))["requestState"]
    for sender, params in [
        (Wire(await hub.person("bea"), MODERN, ASKS), call | {"requestState": state}),
        (wire, call | {"requestState": state, "name": "up.write"}),
        (wire, call | {"requestState": state[4:]}),
    ]:
        with pytest.raises(RpcError, match="not given to you"):
            await sender.rpc("tools/call", **params)
    assert (await wire.rpc("tools/call", **call, requestState=state))["resultType"] == "input_required"


async def test_a_client_with_the_tasks_extension_follows_a_handle(hub, agent):
    wire = Wire(agent, MODERN, TASKS | ASKS)
    handle = await wire.call("up.ask")
    assert handle["resultType"] == "task"
    task_id = handle["taskId"]
    await until(lambda: records.phase_of(hub.services.db, task_id) == "waiting-input")
    asking = await wire.rpc("tasks/get", taskId=task_id)
    assert asking["status"] == "input_required"
    answers = {
        key: {"action": "accept", "content": {"name": "Ann"}} for key in [*asking["inputRequests"], "other"]
    }
    await wire.rpc("tasks/update", taskId=task_id, inputResponses=answers)
    await until(lambda: records.phase_of(hub.services.db, task_id) == "delivered")
    done = await wire.rpc("tasks/get", taskId=task_id)
    assert (done["status"], text_of(done["result"])) == ("completed", "hello Ann")
    await until(lambda: not caller_has_left(hub))
    for other, code in [
        (Wire(await hub.person("bea"), MODERN, TASKS), -32602),
        (Wire(agent, MODERN), -32021),
    ]:
        with pytest.raises(RpcError) as refusal:
            await other.rpc("tasks/get", taskId=task_id)
        assert refusal.value.code == code


async def test_cancelling_a_write_that_was_sent_reports_it_as_unknown(agent, upstream):
    wire, task_id = Wire(agent, MODERN, TASKS), await agent.submit("up.slow_write")
    await until(lambda: upstream.effects)
    assert (await wire.rpc("tasks/get", taskId=task_id))["status"] == "working"
    await wire.rpc("tasks/cancel", taskId=task_id)
    await agent.ended(task_id)
    assert code_of((await wire.rpc("tasks/get", taskId=task_id))["result"]) == "OUTCOME_UNKNOWN"
