import pytest

from store import jsontext
from tests.cli import Cli
from tests.hub.hooks.adding import SHOW, add, blocking, verdicts
from tests.hub.mcp.peers import EVERYTHING
from tests.hub.mcp.wire import RpcError, Wire
from tests.hubs import reached, refused
from tests.sandboxing import needs_sandbox
from tests.upstreams import until

pytestmark = needs_sandbox

RESULT = "wrote payroll"
QUOTING = "def handle(event): raise ValueError(event['subject']['result'])"


def stored(hub):
    """Every reply is made from these bytes."""
    return b"".join(path.read_bytes() for path in hub.folder.path.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("source", "code"), [(blocking("wrote"), "FORBIDDEN_WORD"), (QUOTING, "HOOK_FAILED")]
)
async def test_a_write_is_delivered_without_its_result(hub, up, tmp_path, source, code):
    await add(hub, source, "afterResult")
    with refused(code, "write was sent and answered") as caught:
        await hub.admin.call("up.write", {"value": "payroll"})
    task = await hub.admin.ended(caught.value.details["taskId"])
    assert (task["phase"], task["result"], task["evidenceId"]) == ("delivered", None, None)
    assert task["error"]["details"]["resultWithheld"]
    await Cli(hub, tmp_path).refused(code, "task", "result", task["taskId"])
    assert up.effects == ["payroll"]
    assert RESULT.encode() not in stored(hub)


async def test_a_read_fails_and_a_large_result_leaves_no_file(hub, up):
    await add(hub, blocking("content"), "afterResult")
    with refused("FORBIDDEN_WORD", "result is withheld") as caught:
        await hub.admin.call("up.big", {"size": 2**20})
    assert caught.value.details["phase"] == "failed"
    assert not any(path.is_file() for path in hub.folder.blobs.rglob("*"))


async def test_a_result_that_passes_is_delivered_with_its_verdict(hub, up):
    await add(hub, blocking("payroll"), "afterResult")
    reply = await hub.admin.call("up.echo", {"text": "hello"})
    assert reply["result"]["content"][0]["text"] == "hello"
    assert await verdicts(hub.admin, reply["taskId"], "event", "verdict") == [("afterResult", "pass")]


async def test_the_subject_is_the_result_and_its_operation(hub, up):
    await add(hub, SHOW, "afterResult")
    with refused("SEEN") as caught:
        await hub.admin.call("up.echo", {"text": "hello"})
    subject = caught.value.details["facts"]["subject"]
    assert subject.pop("operationId").startswith("op_")
    assert subject == {"result": {"content": [{"type": "text", "text": "hello"}]}}


async def test_a_keyless_repeat_does_not_redo_a_write_whose_result_was_withheld(hub, up):
    await add(hub, blocking("wrote"), "afterResult")
    for _ in range(3):
        reply = await hub.admin.rpc("tools/call", name="up.write", arguments={"value": "payroll"})
        assert reply["isError"]
        assert "Do not make it again" in reply["content"][0]["text"]
        assert RESULT not in jsontext.pretty(reply)
    assert up.effects == ["payroll"]


async def test_a_late_answer_is_judged_too_and_still_settles_the_unknown(hub, upstream):
    await hub.provider("up", upstream.stdio())
    task_id = await hub.admin.submit("up.slow_write", {"value": "payroll", "gate": "gate"})
    await until(lambda: upstream.effects)
    await hub.admin.post(f"/v1/tasks/{task_id}/cancel")
    assert (await hub.admin.ended(task_id))["phase"] == "unknown"

    await add(hub, blocking("wrote"), "afterResult")
    upstream.release()
    await reached(hub.admin, task_id, "delivered")
    task = await hub.admin.ended(task_id)
    assert (task["phase"], task["result"], task["error"]["code"]) == ("delivered", None, "FORBIDDEN_WORD")
    assert RESULT.encode() not in stored(hub)


async def test_a_providers_resource_is_withheld_like_any_result(hub):
    await hub.provider("wiki", EVERYTHING)
    await add(hub, blocking("The data at"), "afterResult", tools=["template:main/wiki/*"])
    assert await Wire(hub.admin).rpc("resources/read", uri="test://static-text")
    with pytest.raises(RpcError, match="FORBIDDEN_WORD"):
        await Wire(hub.admin).rpc("resources/read", uri="test://template/7/data")
    assert b"The data at test" not in stored(hub)
