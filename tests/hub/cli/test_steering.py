import json
import os
import re
import subprocess
import sys

import pytest
import trio

from tests.upstreams import until


@pytest.fixture
async def cli(cli, hub, upstream):
    check = {"tool": "echo", "arguments": {"text": "found"}, "happenedWhen": {"required": ["content"]}}
    await hub.provider("up", upstream.stdio(), declaration={"tools": {"fail": {"reconcile": check}}})
    return cli


async def waiting(hub, tool, given):
    task_id = await hub.admin.submit(tool, given)
    with trio.fail_after(30):
        while (await hub.admin.get(f"/v1/tasks/{task_id}"))["phase"] != "waiting-input":
            await trio.lowlevel.checkpoint()
    return task_id


async def test_a_question_is_shown_and_answered_or_declined(cli, hub):
    for answer, result in [('{"name": "Ada"}', "hello Ada\n"), ("--decline", "decline\n")]:
        task_id = await waiting(hub, "up.ask", {"message": "Who is there?"})
        assert task_id in (await cli("queue", "response")).stdout
        assert "Who is there?" in (await cli("task", "show", task_id)).stdout
        assert "hub task show" in await cli.refused(
            "UPSTREAM_TIMEOUT", "task", "result", task_id, "--wait", 0
        )
        await cli.refused("INVALID_PAYLOAD", "task", "respond", task_id)
        await cli("task", "respond", task_id, answer)
        assert (await cli("task", "result", task_id)).stdout == result


async def test_a_call_tells_of_its_question_and_waits_for_the_answer(cli, hub, monkeypatch):
    monkeypatch.setattr("hub.cli.commands.tools._GLANCE_MS", 1)
    monkeypatch.setattr("hub.cli.waiting._LOOK_SECONDS", 0.01)
    notes = []
    monkeypatch.setattr("hub.cli.output.note", notes.append)

    async def answer():
        await until(lambda: notes)
        task_id = re.search(r"`hub task respond (\w+) JSON`", notes[0])[1]
        await hub.admin.post(f"/v1/tasks/{task_id}/input", response={"name": "Ada"})

    async with trio.open_nursery() as nursery:
        nursery.start_soon(answer)
        done = await cli("call", "up.ask", '{"message": "Who is there?"}', terminal=True)

    assert done.stdout == "hello Ada\n"
    assert ["Who is there?" in note for note in notes] == [True, False]


async def test_a_refused_input_is_replaced(cli, hub):
    task_id = await waiting(hub, "up.fail", {"how": "rpc_error", "code": -32602})
    assert f"hub task respond {task_id} --replace-input" in (await cli("task", "show", task_id)).stdout
    await cli("task", "respond", task_id, '{"how": "tool_error"}', "--replace-input")
    assert "isError" in (await cli.run("task", "result", task_id, "--json")).stdout


async def test_a_cancel_says_whether_it_came_in_time(cli, hub):
    unsent = await waiting(hub, "up.fail", {"how": "rpc_error", "code": -32602})
    assert "is cancelled" in (await cli("task", "cancel", unsent)).stdout

    done = (await hub.admin.call("up.write"))["taskId"]
    assert "too late" in (await cli("task", "cancel", done)).stdout


async def test_a_cancelled_write_is_unknown_until_its_owner_says(cli, hub, upstream):
    task_id = await hub.admin.submit("up.slow_write", {"value": "a", "gate": "gate"})
    await until(lambda: upstream.effects)
    await cli("task", "cancel", task_id)
    assert f"hub task reconcile {task_id}" in await cli.refused("OUTCOME_UNKNOWN", "task", "result", task_id)

    statement = "task", "reconcile", task_id, "--statement", "I looked."
    await cli.refused("INVALID_PAYLOAD", *statement, "--yes")
    await cli.refused("FORBIDDEN_ACTION", *statement, "--did-not-happen")
    assert "did not take effect" in (await cli(*statement, "--did-not-happen", "--yes")).stdout


async def test_an_unknown_write_is_settled_by_the_declared_check(cli):
    line = await cli.refused("OUTCOME_UNKNOWN", "call", "up.fail", '{"how": "crash"}')
    assert "took effect" in (await cli(*re.search("`hub (task reconcile .+)`", line)[1].split())).stdout


async def test_a_worker_runs_with_its_token_until_it_is_revoked(cli, hub, tmp_path):
    token = re.search(r"HUB_TOKEN=(\S+)", (await cli("worker", "add", "lab")).stdout)[1]
    command = [sys.executable, "-m", "hub", "worker", "--data", tmp_path / "lab", "--json", "--scope", "main"]
    environment = os.environ | {"HUB_URL": hub.url, "HUB_TOKEN": token}
    process = await trio.lowlevel.open_process(command, env=environment, stdout=subprocess.PIPE)
    try:
        async with process.stdout:
            assert json.loads(await process.stdout.receive_some())["url"] == hub.url
    finally:
        process.kill()
        await process.wait()
    assert re.search("lab +online", (await cli("worker", "list")).stdout)

    assert "after the subcommand" in await cli.refused("INVALID_PAYLOAD", "worker", "--json", "list")

    await cli("worker", "revoke", "lab")
    refused = await trio.run_process(command, env=environment, capture_stderr=True, check=False)
    [line] = refused.stderr.splitlines()
    assert line.startswith(b"UNAUTHENTICATED: ")
