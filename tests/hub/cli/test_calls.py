import hashlib
import json
import re
import socket

import pytest

from tests.upstreams import tool

TRICKY = "\x1b[2J\x9b[bold]x[/bold]\u202e\u200b\U000e0041\r"
SPELLED = r"\x1b[2J\x9b[bold]x[/bold]\u202e\u200b\U000e0041\r"


@pytest.fixture
async def cli(cli, hub, upstream):
    await hub.provider("up", upstream.stdio())
    return cli


async def test_arguments_come_inline_from_a_file_or_from_stdin_with_every_digit(cli, tmp_path):
    text = '{"id": 100000000000000000001}\r\n'
    (tmp_path / "arguments.json").write_text(text, "utf-8-sig")
    for source, stdin in [(text, None), ("@arguments.json", None), ("-", f"\ufeff{text}")]:
        reply = await cli.json("call", "up.mirror", source, stdin=stdin)
        assert reply["result"]["structuredContent"] == {"id": 100000000000000000001}


async def test_bad_arguments_are_named_and_nothing_is_sent(cli, tmp_path, upstream):
    (tmp_path / "wide.json").write_text("{}", "utf-16")
    (tmp_path / "broken.json").write_text("{")
    causes = {
        "{": "not valid JSON",
        "[]": "must be an object",
        "[" * 5000 + "]" * 5000: "nested",
        "@absent.json": "absent.json: No such file",
        "@wide.json": "wide.json is not UTF-8",
        "@broken.json": "broken.json: This is not valid JSON",
        '{"text": 1}': "text",
    }
    for source, cause in causes.items():
        assert cause in await cli.refused("INVALID_PAYLOAD", "call", "up.echo", source)
    assert upstream.count("tools/call") == 0


async def test_a_result_is_readable_and_its_text_stays_text(cli):
    blocks = [
        {"type": "text", "text": TRICKY},
        {"type": "image", "mimeType": "image/png", "data": "AAAAAA=="},
        {"type": "resource", "resource": {"uri": "a:b", "text": "one\r\ntwo\n"}},
    ]
    arguments = json.dumps({"result": json.dumps({"content": blocks})})
    done = await cli("call", "up.raw", arguments)
    assert done.stdout.splitlines() == [SPELLED, "[image/png, 4 bytes: see --json]", "one", "two"]

    printed = (await cli("call", "up.raw", arguments, "--json")).stdout
    assert printed.isascii()
    assert json.loads(printed)["result"]["content"] == blocks


async def test_a_description_stays_text_in_the_catalog_and_the_review(cli, upstream):
    upstream.set_tools([tool("odd", {}) | {"description": f"{TRICKY}."}])
    assert (
        SPELLED in (await cli("provider", "add", "odd", "--yes", "--", *upstream.stdio()["command"])).stdout
    )
    assert SPELLED in (await cli("tools")).stdout
    assert SPELLED in (await cli("tools", "odd.odd")).stdout


async def test_a_tools_own_error_fails_the_command(cli):
    done = await cli.run("call", "up.fail", '{"how": "tool_error"}')
    assert done.exit_code == 1
    assert done.stdout


async def test_a_repeated_key_writes_once(cli, upstream):
    replies = [
        await cli.json("call", "up.write", '{"value": "a"}', "--key", "the-same-key") for _ in range(2)
    ]
    assert [reply["deduplicated"] for reply in replies] == [False, True]
    assert upstream.effects == ["a"]


async def test_a_destructive_call_needs_its_arguments_confirmed(cli, upstream):
    destroy = "call", "up.destroy", '{"value": "a"}'
    assert "--confirm" not in await cli.refused("CONFIRMATION_REQUIRED", *destroy)  # a model may read it
    digest = (await cli.json("confirm"))[0]["argsDigest"]
    await cli.refused("CONFIRMATION_STALE", "call", "up.destroy", '{"value": "b"}', "--confirm", digest)
    assert (await cli.run(*destroy, stdin="n\n", terminal=True)).exit_code == 1
    assert upstream.effects == []

    await cli(*destroy, "--confirm", digest)
    assert '"value": "a"' in (await cli(*destroy, stdin="y\n", terminal=True)).stderr
    assert upstream.effects == ["a", "a"]


async def test_a_long_argument_does_not_scroll_the_others_out_of_sight(cli):
    given = f'{{"value": "production", "padding": "{"x" * 5000}"}}'
    shown = (await cli.run("call", "up.destroy", given, stdin="n\n", terminal=True)).stderr

    assert "x" * 5000 in shown
    assert '"production"' in shown[-500:]


async def test_a_wait_that_runs_out_names_the_way_to_the_result(cli, upstream):
    slow = '{"value": "a", "gate": "gate"}'
    line = await cli.refused("UPSTREAM_TIMEOUT", "call", "up.slow_write", slow, "--wait", 0)
    upstream.release()
    assert (await cli(*re.search("`hub (task result .+)`", line)[1].split())).stdout == "wrote a\n"


async def test_submitted_work_is_listed_and_shown(cli):
    task_id = (await cli.json("submit", "up.echo", '{"text": "hi"}', "--title", "Say [b]hi"))["taskId"]
    assert (await cli("task", "result", task_id)).stdout == "hi\n"
    assert re.search(r"phase +delivered", (await cli("task", "show", task_id)).stdout)
    assert re.search(rf"{task_id} +delivered .* Say \[b\]hi", (await cli("tasks")).stdout)
    assert await cli.json("tasks", "--phase", "failed") == []


async def test_tasks_are_listed_past_one_page(cli, hub):
    submitted = [await hub.admin.submit("up.mirror") for _ in range(103)]
    newest_first = sorted(submitted, reverse=True)
    assert [task["taskId"] for task in await cli.json("tasks", "--limit", 102)] == newest_first[:102]
    older = await cli.json("tasks", "--before", newest_first[101])
    assert older[0]["taskId"] == newest_first[102]


async def test_evidence_gives_the_bytes_that_the_call_vouched_for(cli, tmp_path):
    reply = await cli.json("call", "up.big", '{"size": 700000}')
    assert reply["sha256"] in (await cli("evidence", reply["evidenceId"], "-o", "saved.json")).stdout
    piped = (await cli("evidence", reply["evidenceId"], "-o", "-")).stdout_bytes
    assert piped == (tmp_path / "saved.json").read_bytes()
    assert hashlib.sha256(piped).hexdigest() == reply["sha256"]


async def test_an_agents_token_works_until_it_is_revoked(cli, hub):
    shown = (await cli("token", "create", "laptop")).stdout
    assert f"{hub.url}/mcp" in shown
    [listed] = await cli.json("token", "list")
    agent = {"HUB_TOKEN": re.search(r"HUB_AGENT_TOKEN=(\S+)", shown)[1]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cli, "env", cli.env | agent)
        await cli("call", "up.echo", '{"text": "hi"}')
    await cli("token", "revoke", listed["id"])
    cli.env |= agent
    await cli.refused("UNAUTHENTICATED", "tools")


async def test_the_audit_is_lines_or_one_document(cli):
    lines = (await cli("audit")).stdout.splitlines()
    assert lines
    assert await cli.json("audit") == {"items": list(map(json.loads, lines))}


async def test_a_wait_that_loses_its_hub_names_the_way_back(cli):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        cli.env["HUB_URL"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert "`hub task result tsk_1`" in await cli.refused("HUB_UNREACHABLE", "task", "result", "tsk_1")
