import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import structlog.testing
import trio
from attrs import evolve

from actors import sandbox
from store.errors import Code, HubError
from store.outcomes import Lost, Question, Refused
from tests.actors.upstream.driving import SECRET, call, ending, reach, running, said, sent, target_of, whoami
from tests.sandboxing import needs_sandbox
from tests.upstreams import until, wait_until

with_and_without_sandbox = pytest.mark.parametrize(
    "sandboxed", [pytest.param(True, marks=needs_sandbox), False]
)


def processes_of(upstream):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if bytes(upstream.folder) in (words := path.read_bytes()):
                found.append(words)
    return found


async def test_banners_and_floods_are_logged_without_the_secret_and_skipped(providers, upstream):
    with structlog.testing.capture_logs() as logs:
        assert said(await call(providers, reach(upstream, "stdio --noisy"), "echo", text="hi")) == "hi"
        await call(providers, reach(upstream, "stdio", secret=SECRET), "credential")
        await until(lambda: "signed in with [redacted]" in str(logs))
    assert "Starting up..." in str(logs)
    assert SECRET not in str(logs)
    assert len(logs) < 5000


async def test_calls_on_one_process_each_get_their_own_answer(providers, upstream):
    target, answers = reach(upstream, "stdio", shared=True), {}

    async def write(value):
        outcome = await call(
            providers, evolve(target, caller_id=value), "slow_write", value=value, gate=value
        )
        answers[value] = said(outcome)

    async with trio.open_nursery() as nursery:
        for value in "abc":
            nursery.start_soon(write, value)
        await until(lambda: len(upstream.effects) == 3)
        for value in "cab":
            upstream.release(value)
    assert answers == {value: f"wrote {value}" for value in "abc"}
    assert upstream.count("initialize") == 1


@pytest.mark.parametrize("way", ["stdio --on-probe ignore", "stdio --on-probe exit", "stdio --modern"])
async def test_a_server_that_does_not_answer_the_probe_in_time_is_reached(
    providers, upstream, monkeypatch, way
):
    monkeypatch.setattr("actors.upstream.handshake.PROBE_SECONDS", 0.1)
    command = ["sh", "-c", 'sleep 0.15; exec "$@"', "sh", *reach(upstream, way).profile.command]
    assert said(await call(providers, target_of({"command": command}), "echo", text="hi")) == "hi"


@pytest.mark.parametrize("other_left", [False, True])
async def test_a_question_that_could_be_about_another_call_is_declined(providers, upstream, other_left):
    target = reach(upstream, "stdio", shared=True)
    with await sent(providers, evolve(target, caller_id="bob"), "slow_write") as other:
        await until(lambda: upstream.effects)
        if other_left:
            other.close()
        assert said(await call(providers, target, "ask")) == "decline"


async def test_closing_an_exchange_withdraws_from_its_question(providers, upstream):
    with await sent(providers, reach(upstream, "stdio"), "ask") as exchange:
        assert isinstance(await exchange.receive(), Question)
    await until(lambda: upstream.count(None) == 1)
    assert upstream.effects == []


async def test_a_child_gets_a_minimal_environment(providers, upstream, monkeypatch, tmp_path):
    monkeypatch.setenv("HUB_ADMIN_PASSWORD", "not for children")
    target = reach(upstream, "stdio", secret=SECRET, env={"MODE": "a b"}, cwd=str(tmp_path))
    seen = await whoami(providers, target)
    assert seen["environment"].items() >= {"MODE": "a b", "UPSTREAM_SECRET": SECRET}.items()
    assert "PATH" in seen["environment"]
    assert "HUB_ADMIN_PASSWORD" not in seen["environment"]
    assert seen["cwd"] == str(tmp_path)
    with pytest.raises(HubError, match="credential_env"):
        await providers.open(target_of(upstream.stdio(), secret=SECRET))


@needs_sandbox
async def test_a_child_cannot_see_the_hidden_folders(nursery, tmp_path):
    (tmp_path / "vault.key").write_text("the key")
    providers = await running(nursery, hidden=[tmp_path])
    with pytest.raises(HubError, match="No such file"):
        await providers.open(target_of({"command": ["cat", str(tmp_path / "vault.key")]}))


async def test_a_crash_is_explained_and_the_next_call_gets_a_new_process(providers, upstream):
    target = reach(upstream, "stdio", secret=SECRET)
    outcome = await call(providers, target, "fail", how="crash")
    assert ending(outcome) == (Lost, Code.SOURCE_UNREACHABLE)
    assert "status 3: fatal: crashed holding [redacted]" in outcome.error.message
    assert said(await call(providers, target, "echo", text="back")) == "back"
    assert upstream.effects == ["crash"]


async def test_a_request_that_a_dead_process_never_got_goes_to_its_successor(providers, upstream):
    target = reach(upstream, "stdio")
    exchange = await providers.open(target)
    await call(providers, target, "fail", how="crash")
    await exchange.send("tools/call", {"name": "write", "arguments": {"value": "once"}})
    assert said(await exchange.receive()) == "wrote once"
    exchange.close()


async def test_a_request_cancelled_before_it_was_written_never_runs(providers, upstream):
    target = reach(upstream, "stdio --serial")
    with await sent(providers, target, "write") as exchange:
        await exchange.cancel()
        assert ending(await exchange.receive()) == (Refused, Code.TASK_CANCELLED)
    await call(providers, target, "echo", text="")
    assert upstream.effects == []


async def test_a_process_that_hangs_is_replaced(providers, upstream, monkeypatch):
    monkeypatch.setattr("actors.upstream.stdio.PULSE_SECONDS", 0.05)
    monkeypatch.setattr("actors.upstream.child.GRACE_SECONDS", 0.05)
    target = reach(upstream, "stdio --serial")
    with await sent(providers, target, "fail", how="hang"):
        await until(lambda: upstream.effects)
    await until(lambda: not providers.ready(target))
    assert said(await call(providers, target, "echo", text="back")) == "back"


@with_and_without_sandbox
async def test_a_stubborn_child_is_ended_with_its_grandchildren(providers, upstream, monkeypatch, sandboxed):
    monkeypatch.setattr(sandbox, "available", lambda: sandboxed)
    monkeypatch.setattr("actors.upstream.child.GRACE_SECONDS", 0.05)
    await whoami(providers, reach(upstream, "stdio --stubborn"))
    assert any(b"trap '' TERM; while" in words for words in processes_of(upstream))
    providers.retire("prv")
    await until(lambda: not processes_of(upstream))


HUB = """
import sys, trio
from actors import sandbox
from tests.actors.upstream.driving import reach, running, whoami
from tests.upstreams import Upstream

async def main():
    sandbox.available = lambda: sys.argv[2] == "True"
    async with trio.open_nursery() as nursery:
        await whoami(await running(nursery), reach(Upstream(sys.argv[1]), "stdio --stubborn"))
        print("started", flush=True)

trio.run(main)
"""


@with_and_without_sandbox
def test_nothing_outlives_a_killed_hub(upstream, request, sandboxed):
    command = [sys.executable, "-c", HUB, str(upstream.folder), str(sandboxed)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=request.config.rootpath) as hub:
        assert hub.stdout.readline() == b"started\n"
        assert len(processes_of(upstream)) >= 3
        hub.kill()
    wait_until(lambda: not processes_of(upstream))
