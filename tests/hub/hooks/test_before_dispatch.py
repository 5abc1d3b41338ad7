import socket

import pytest

from store import jsontext, outbox
from store.hooks import gates
from tests.hub.hooks.adding import PASS, SHOW, add, blocking, propose, verdicts
from tests.hubs import reached, refused
from tests.sandboxing import needs_sandbox

pytestmark = needs_sandbox


async def test_a_block_sends_nothing_and_names_its_rule(hub, up):
    await hub.admin.call("up.write", {"value": "first"})  # the next call finds its worker standing by
    hook_id = await add(hub, blocking("prod"))
    with refused("FORBIDDEN_WORD", "Nothing was sent") as caught:
        await hub.admin.call("up.write", {"value": "prod"})
    await hub.admin.call("up.write", {"value": "test"})

    details = caught.value.details
    task = await hub.admin.get(f"/v1/tasks/{details['taskId']}")
    assert up.effects == ["first", "test"]
    assert (task["phase"], task["operation"]["dispatchedAt"]) == ("failed", None)
    assert details["facts"] == {"count": 2**70}
    assert (details["ruleId"], details["ruleVersion"], details["event"]) == (hook_id, 1, "beforeDispatch")
    assert details["inputRevisionId"] == task["inputRevisionId"]
    assert details["originalSha256"] == task["inputSha256"]


async def test_a_handler_gets_exactly_the_event(hub, up):
    await add(hub, SHOW)
    with refused("SEEN") as caught:
        await hub.admin.call("up.mirror", {"n": 10**30})
    task = await hub.admin.get(f"/v1/tasks/{caught.value.details['taskId']}")
    resource = {"name": "up", "revisionId": task["operation"]["providerRevisionId"]}
    assert caught.value.details["facts"] == {
        "event": "beforeDispatch",
        "binding": {
            "method": "up.mirror",
            "resource": resource | {"allowedTestHosts": [], "hostCommandPolicies": {}},
            "source": None,
            "inputRevision": task["inputRevisionId"],
        },
        "subject": {"input": {"n": 10**30}, "operationId": task["operation"]["operationId"]},
    }


async def test_hooks_judge_in_order_and_the_first_block_stops(hub, up):
    await add(hub, blocking("x", "LAST"), name="a", order=3)
    await add(hub, blocking("x", "SECOND"), name="b", order=2)
    await add(hub, PASS, name="c", order=1)
    with refused("SECOND") as caught:
        await hub.admin.call("up.write", {"value": "x"})
    judged = await verdicts(hub.admin, caught.value.details["taskId"], "ruleName", "verdict")
    assert judged == [("c", "pass"), ("b", "block")]


async def test_a_hook_guards_only_its_tools_in_its_scope(hub, up):
    await hub.scope("other")
    await hub.person("admin", "administrator", "other")
    await add(hub, SHOW, scope="other")
    await add(hub, SHOW, tools=["up.w*"], scope="main")
    assert await verdicts(hub.admin, (await hub.admin.call("up.echo", {"text": "a"}))["taskId"]) == []
    with refused("SEEN"):
        await hub.admin.call("up.write")


async def test_verdicts_are_in_events_and_the_audit_without_their_facts(hub, up):
    hook_id = await add(hub, SHOW)
    with refused("SEEN") as caught:
        await hub.admin.call("up.write", {"value": "private words"})
    events = (await hub.admin.get(f"/v1/tasks/{caught.value.details['taskId']}/events"))["items"]
    [event] = [jsontext.encode(event) for event in events if event["type"] == "hook.verdict"]
    [audited] = hub.services.db.values("SELECT facts FROM audit WHERE action = 'hook.verdict'")
    for text in (event, audited):
        assert hook_id.encode() in text
        assert b'"ruleVersion":1' in text
        assert b'"beforeDispatch"' in text
        assert b"private words" not in text


async def test_a_hook_approved_while_another_judges_is_not_skipped(hub, up, monkeypatch):
    await add(hub, PASS, name="early")
    late, submit = [await propose(hub.admin, blocking("prod"), name="late")], hub.services.writer.submit

    async def approve_first(rule, *args, **kwargs):
        if rule is gates.intend and late:
            await hub.admin.decide(late.pop())
        return await submit(rule, *args, **kwargs)

    monkeypatch.setattr(hub.services.writer, "submit", approve_first)
    with refused("FORBIDDEN_WORD"):
        await hub.admin.call("up.write", {"value": "prod"})
    assert up.effects == []


async def test_the_owner_of_handed_over_work_mends_a_blocked_input(hub, up):
    await add(hub, blocking("prod"))
    task_id = await hub.admin.submit("up.write", {"value": "prod"})
    task = await reached(hub.admin, task_id, "waiting-input")
    assert task["error"]["code"] == "FORBIDDEN_WORD"

    mended = {"input": {"value": "test"}, "inputRevisionId": task["inputRevisionId"]}
    await hub.admin.post(f"/v1/tasks/{task_id}/input", **mended)
    done = await hub.admin.ended(task_id)
    assert up.effects == ["test"]
    assert await verdicts(hub.admin, task_id, "verdict", "inputRevisionId") == [
        ("block", task["inputRevisionId"]),
        ("pass", done["inputRevisionId"]),
    ]


@pytest.mark.parametrize("settings", [{"hook_seconds": 1, "max_hook_memory_bytes": 64 * 2**20}])
async def test_a_handler_that_gives_no_verdict_fails_closed(hub, up):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        bodies = {
            "while True: pass": "no verdict within 1 s",
            "hoard = [bytes(2**20) + b'x' for _ in iter(int, 1)]": "memory limit",
            "return 'garbage'": "no valid verdict",
            f"open({str(hub.folder.database)!r})": "FileNotFoundError",
            f"__import__('socket').create_connection({listener.getsockname()})": "Error at line 2",
        }
        for body, cause in bodies.items():
            await add(hub, f"def handle(event):\n    {body}\n    return {{'decision': 'pass'}}")
            with refused("HOOK_FAILED", cause) as caught:
                await hub.admin.call("up.write")
    judged = await verdicts(hub.admin, caught.value.details["taskId"], "verdict", "code", "ruleVersion")
    assert judged == [("failed", "HOOK_FAILED", len(bodies))]
    assert up.effects == []


async def test_without_a_sandbox_the_call_does_not_go_ahead(hub, up, monkeypatch):
    await add(hub, PASS)
    monkeypatch.setattr("actors.sandbox._sealing_failure", lambda: "bubblewrap is not installed")
    with refused("SANDBOX_UNAVAILABLE"):
        await hub.admin.call("up.write")
    assert up.effects == []


async def test_verdicts_outlive_the_event_window(hub, up):
    await add(hub, PASS)
    task_id = (await hub.admin.call("up.write"))["taskId"]
    await hub.services.writer.submit(lambda tx: outbox.raise_floor(tx, outbox.window(tx).head))
    assert not hub.services.db.value("SELECT 1 FROM outbox WHERE task_id = ?", task_id)
    assert await verdicts(hub.admin, task_id, "ruleName", "verdict") == [("guard", "pass")]


async def test_facts_that_quote_a_deeply_nested_input_leave_tasks_readable(hub, up):
    await add(hub, SHOW)
    with refused("HOOK_FAILED", "64 levels"):
        await hub.admin.call("up.mirror", {"deep": jsontext.decode("[" * 124 + "]" * 124)})
    assert (await hub.admin.get("/v1/tasks", limit=1))[0]["error"]["code"] == "HOOK_FAILED"
