import pytest

from store.ids import DAY, MINUTE
from tests.hubs import reached, refused, text_of
from tests.upstreams import until

REFUSAL = {"how": "rpc_error", "code": -32602}


@pytest.mark.parametrize("era", [(), ("--modern",)])
async def test_an_upstreams_question_waits_for_the_owner_and_continues_the_operation(hub, upstream, era):
    await hub.provider("up", upstream.stdio(*era))
    ada = await hub.person("ada")
    task_id = await ada.submit("up.ask", {"message": "Who is there?"})
    waiting = await reached(ada, task_id, "waiting-input")
    path = f"/v1/tasks/{task_id}/input"

    assert waiting["pendingInputs"][0]["request"]["message"] == "Who is there?"
    with refused("FORBIDDEN_ACTION"):
        await hub.admin.post(path, response={"name": "Eve"})
    with refused("INVALID_PAYLOAD", "does not fit"):
        await ada.post(path, response={"name": 5})
    await ada.post(path, response={"name": "Ada"})

    assert text_of((await ada.ended(task_id))["result"]) == "hello Ada"
    done = await ada.get(f"/v1/tasks/{task_id}")
    assert done["operation"]["fence"] == waiting["operation"]["fence"]
    assert [pending["status"] for pending in done["pendingInputs"]] == ["answered"]
    with refused("STATE_CONFLICT"):
        await ada.post(path, response={"name": "again"})


async def test_a_questions_schema_that_would_take_for_ever_is_not_evaluated(agent):
    doubling = {f"d{depth}": {"allOf": [{"$ref": f"#/$defs/d{depth + 1}"}] * 2} for depth in range(24)}
    task_id = await agent.submit("up.ask", {"$defs": doubling | {"d24": False}, "$ref": "#/$defs/d0"})
    await reached(agent, task_id, "waiting-input")

    await agent.post(f"/v1/tasks/{task_id}/input", response={"name": "Ada"})

    assert text_of((await agent.ended(task_id))["result"]) == "hello Ada"


async def test_an_unanswered_question_expires_and_the_upstream_is_told(hub, agent):
    task_id = await agent.submit("up.ask")
    await reached(agent, task_id, "waiting-input")
    await hub.skip(5 * MINUTE)

    assert text_of((await agent.ended(task_id))["result"]) == "cancel"
    with refused("INPUT_EXPIRED"):
        await agent.post(f"/v1/tasks/{task_id}/input", response={"name": "late"})


async def test_refused_work_waits_for_a_new_input_revision(agent):
    task_id = await agent.submit("up.fail", REFUSAL)
    waiting = await reached(agent, task_id, "waiting-input")
    path, old = f"/v1/tasks/{task_id}/input", waiting["inputRevisionId"]

    new = (await agent.post(path, input={"how": "tool_error"}, inputRevisionId=old))["inputRevisionId"]
    done = await reached(agent, task_id, "delivered")

    assert waiting["pendingInputs"][0]["reason"] == "refused"
    assert done["pendingInputs"][0]["status"] == "superseded"
    assert [(each["inputRevisionId"], each["supersededBy"]) for each in done["supersededInputs"]] == [
        (old, new)
    ]
    with refused("INPUT_REVISION_STALE"):
        await agent.post(path, input=REFUSAL, inputRevisionId=old)
    with refused("STATE_CONFLICT", "too late"):
        await agent.post(path, input=REFUSAL)


async def test_refused_work_that_nobody_mends_fails_with_the_refusal(hub, agent):
    task_id = await agent.submit("up.fail", REFUSAL)
    await reached(agent, task_id, "waiting-input")
    await hub.skip(5 * MINUTE)

    ended = await agent.ended(task_id)
    assert (ended["phase"], ended["error"]["code"]) == ("failed", "INVALID_PAYLOAD")


async def test_input_is_replaced_neither_after_dispatch_nor_for_a_direct_call(agent, upstream):
    sent = await agent.submit("up.slow_write")
    await until(lambda: upstream.effects)
    called = (await agent.call("up.write"))["taskId"]

    for task_id, reason in ((sent, "too late"), (called, "new call")):
        with refused("STATE_CONFLICT", reason):
            await agent.post(f"/v1/tasks/{task_id}/input", input={})


@pytest.mark.parametrize("declaration", [{"executionIsChange": True}])
class TestWhereExecutionIsAChange:
    @staticmethod
    async def pending(hub):
        [request] = await hub.admin.get("/v1/approvals", status="pending")
        return request

    async def test_each_write_waits_for_its_own_approval_and_reads_do_not(self, hub, agent, upstream):
        await agent.call("up.echo", {"text": "a read"})
        for sent_before in ([], ["same"]):
            task_id = await agent.submit("up.write", {"value": "same"})
            assert (await agent.get(f"/v1/tasks/{task_id}"))["phase"] == "waiting-review"
            assert upstream.effects == sent_before
            await hub.admin.decide(await self.pending(hub))
            assert (await agent.ended(task_id))["phase"] == "delivered"

    async def test_a_new_input_supersedes_the_request(self, hub, agent, upstream):
        task_id = await agent.submit("up.write", {"value": "shown"})
        old = await self.pending(hub)
        await agent.post(f"/v1/tasks/{task_id}/input", input={"value": "swapped"})

        with refused("APPROVAL_STALE"):
            await hub.admin.decide(old)
        await hub.admin.decide(await self.pending(hub), approve=False)
        assert (await agent.ended(task_id))["error"]["code"] == "APPROVAL_DECLINED"
        assert upstream.effects == []

    async def test_an_undecided_write_expires_in_a_day(self, hub, agent, upstream):
        task_id = await agent.submit("up.write")
        await hub.skip(DAY)

        assert (await agent.ended(task_id))["error"]["code"] == "APPROVAL_STALE"
        assert upstream.effects == []
