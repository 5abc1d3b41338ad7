import jsonschema_rs
import pytest
import trio

from hub.mcp.control import CONTROLS
from store import jsontext
from store.ids import DAY
from store.profiles import Profiles
from tests.hub.mcp.wire import RpcError, Wire, both_eras, code_of, text_of
from tests.upstreams import until

WORK = {"title": "Some work", "tool": "up.write", "input": {"value": "a"}}


async def test_a_token_sees_only_the_tools_that_it_may_use(hub):
    everything = set(CONTROLS)
    assert set(await Wire(hub.admin).names("tools")) == everything
    for api in (await hub.admin.agent(), await hub.person("bea")):
        assert set(await Wire(api).names("tools")) == everything - {"hub.decide_approval"}
    assert not {"hub.submit", "hub.upload_original"} & set(
        await Wire(await hub.person("gus", "guest")).names("tools")
    )


def test_each_schema_is_valid_and_lets_no_model_confirm():
    for control in CONTROLS.values():
        schema = control.definition["inputSchema"]
        jsonschema_rs.meta.validate(jsontext.decode(jsontext.encode(schema)))
        jsonschema_rs.validator_for(jsontext.decode(jsontext.encode(schema)))
        assert "confirmation" not in schema["properties"]


async def test_bad_arguments_are_named(agent):
    wire = Wire(agent)
    for tool, arguments, cause in [
        ("hub.task_status", {}, "needs taskId"),
        ("hub.submit", WORK | {"confirmation": "x"}, "no argument 'confirmation'"),
        ("hub.submit", WORK | {"private": "yes"}, "private"),
        ("hub.submit", WORK | {"idempotencyKey": "key-0002"}, "differs"),
    ]:
        result = await wire.call(tool, arguments, idempotencyKey="key-0001")
        assert code_of(result) == "INVALID_PAYLOAD"
        assert cause in text_of(result)


@both_eras
async def test_a_write_is_done_once_however_much_later_it_is_repeated(hub, agent, upstream, revision):
    wire, results = Wire(agent, revision), []

    async def submit():
        results.append(await wire.call("hub.submit", WORK | {"idempotencyKey": "key-0001"}))

    async with trio.open_nursery() as nursery:
        for _ in range(4):
            nursery.start_soon(submit)
    await agent.ended(results[0]["structuredContent"]["taskId"])
    await hub.skip(60 * DAY)
    await submit()
    assert (
        len({(each["_meta"]["hub/evidenceId"], each["structuredContent"]["taskId"]) for each in results}) == 1
    )
    assert sorted(each["structuredContent"]["deduplicated"] for each in results) == [False, *[True] * 4]
    assert (
        code_of(await wire.call("hub.submit", WORK | {"title": "Other"}, idempotencyKey="key-0001"))
        == "IDEMPOTENCY_MISMATCH"
    )
    assert upstream.effects == ["a"]


async def test_a_read_under_an_old_key_gives_the_old_answer(agent, upstream):
    wire, task_id = Wire(agent), await agent.submit("up.slow_write")
    await until(lambda: upstream.effects)
    assert (await wire.control("task_status", taskId=task_id, idempotencyKey="key-0001"))[
        "phase"
    ] == "running"
    upstream.release()
    assert (await wire.control("task_result", taskId=task_id))["phase"] == "delivered"
    assert (await wire.control("task_status", taskId=task_id, idempotencyKey="key-0001"))[
        "phase"
    ] == "running"


async def test_a_receipt_is_evidence_for_its_operator_alone_while_they_have_the_right(hub, agent):
    bea = await hub.person("bea")
    result = await Wire(bea).call("hub.submit", WORK, idempotencyKey="key-0001")
    uri = f"hub://evidence/{result['_meta']['hub/evidenceId']}"
    [receipt] = (await Wire(bea).rpc("resources/read", uri=uri))["contents"]
    assert uri.startswith("hub://evidence/mcr_")
    assert jsontext.decode(receipt["text"])["taskId"] == result["_meta"]["hub/taskId"]
    with pytest.raises(RpcError, match="TARGET_NOT_FOUND"):
        await Wire(hub.admin).rpc("resources/read", uri=uri)

    await hub.person("bea", "guest")
    assert code_of(await Wire(bea).call("hub.submit", WORK, idempotencyKey="key-0001")) == "FORBIDDEN_ACTION"
    await hub.services.writer.submit(lambda tx: tx.run("DELETE FROM grants WHERE role = 'guest'"))
    with pytest.raises(RpcError, match="TARGET_NOT_FOUND"):
        await Wire(bea).rpc("resources/read", uri=uri)


async def test_a_refused_call_leaves_its_key_unused(agent):
    wire = Wire(agent)
    assert (
        code_of(await wire.call("hub.submit", WORK | {"tool": "up.absent"}, idempotencyKey="key-0001"))
        == "TARGET_NOT_FOUND"
    )
    assert not (await wire.control("submit", **WORK, idempotencyKey="key-0001"))["deduplicated"]


async def test_a_keyless_hand_over_of_an_unknown_write_is_not_sent_again(agent, upstream):
    wire, crash = Wire(agent), {"how": "crash"}
    lost = await wire.call("up.fail", crash)
    assert code_of(lost) == "OUTCOME_UNKNOWN"
    assert (await wire.control("submit", title="Again", tool="up.fail", input=crash))["taskId"] == lost[
        "_meta"
    ]["hub/taskId"]
    assert upstream.effects == ["crash"]


async def test_a_task_can_be_cancelled(agent):
    wire, task_id = Wire(agent), await agent.submit("up.slow_read")
    await wire.control("cancel_task", taskId=task_id)
    assert (await wire.control("task_result", taskId=task_id))["error"]["code"] == "TASK_CANCELLED"


async def test_only_a_person_decides_an_approval(hub, upstream):
    Profiles(hub.folder.profiles).write("up", upstream.stdio())
    approval_id = (await hub.admin.post("/v1/providers", name="up", profile="up"))["approvalId"]
    request = await hub.admin.get(f"/v1/approvals/{approval_id}")
    binding = {key: request[key] for key in ("inputRevisionId", "targetIdentity", "actionDigest")}
    decision = {"approvalId": approval_id, "approve": True, "binding": binding, "idempotencyKey": "key-0001"}
    agent = Wire(await hub.admin.agent())
    assert code_of(await agent.call("hub.decide_approval", decision)) == "FORBIDDEN_ACTION"
    for _ in range(2):
        assert (await Wire(hub.admin).control("decide_approval", **decision))["status"] == "approved"
    assert code_of(await agent.call("hub.decide_approval", decision)) == "FORBIDDEN_ACTION"
    assert "up.echo" in await agent.names("tools")


async def test_what_waits_for_the_person_is_listed(agent):
    wire = Wire(agent)
    refusal = (await wire.call("up.destroy"))["_meta"]["hub/error"]["details"]
    assert refusal["confirmationId"] in str((await wire.control("needs_me"))["awaitingMyResponse"])
