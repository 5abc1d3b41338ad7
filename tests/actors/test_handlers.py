import codecs
import re
import socket
import sys
from decimal import Decimal

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.handlers import Block, Handler, Handlers, Pass, pool, warm
from actors.handlers.contract import read_verdict
from store import jsontext
from store.errors import Code, HubError
from tests.sandboxing import needs_sandbox

WARM = ["python", "ts"]
ALL = ["shell", *WARM]

# Each runs the code in the event's `do` and then passes, or else blocks with the event as its facts.
OBEDIENT = {
    "shell": r"""
read -r event
case $event in
  '{"do":'*) code=${event#*:\"}; set -e; eval "${code%\"*}"; echo '{"decision": "pass"}' ;;
  *) printf '{"decision": "block", "code": "SEEN", "facts": %s}' "$event" ;;
esac
""",
    "python": """
import os, socket, sys
kept = []
def handle(event):
    if "do" not in event:
        return {"decision": "block", "code": "SEEN", "facts": event}
    return eval(event["do"], globals(), {"event": event}) or {"decision": "pass"}
""",
    "ts": """
export default async function (event: Record<string, any>) {
  if (!event.do) return { decision: "block", code: "SEEN", facts: event };
  return (await eval(event.do)) || { decision: "pass" };
}
""",
}
LOOP = {"shell": "while :; do :; done", "python": "any(iter(int, 1))", "ts": "for (;;);"}
CRASH = {"python": "os._exit(3)", "ts": "Deno.exit(3)"}
MISDEEDS = [
    ("shell", "x=xxxxxxxx; while :; do x=$x$x$x$x; done", "status|memory limit"),
    ("python", "[kept.append(bytes(10**7)) for _ in iter(int, 1)]", "memory limit of 192 MiB"),
    ("ts", "for (const kept = []; ; ) kept.push(new Array(1e6).fill(1))", "memory limit of 192 MiB"),
    ("ts", "for (const kept = []; ; ) kept.push(new Uint8Array(1e7))", "allocation failed|memory limit"),
    ("shell", "echo garbage", "answered 'garbage"),
    ("python", "'garbage'", "no valid verdict"),
    ("ts", "'garbage'", "no valid verdict"),
    ("shell", "yes", "more than 64 KiB"),
    ("python", "'x' * 10**6", "more than 64 KiB"),
    ("ts", "'x'.repeat(1e6)", "more than 64 KiB"),
    ("shell", "cat DATA/key", "No such file"),
    ("python", "open('DATA/key').close()", "FileNotFoundError at line 7"),
    ("ts", "void Deno.readTextFileSync('DATA/key')", "read access"),
    ("shell", ": ${HUB_SECRET:?}", "HUB_SECRET"),
    ("python", "not os.environ['HUB_SECRET']", "KeyError"),
    ("ts", "void Deno.env.get('HUB_SECRET')", "env access"),
    ("shell", "bash -c ': >/dev/tcp/127.0.0.1/PORT'", "refused"),
    ("python", "socket.create_connection(('127.0.0.1', PORT)).close()", "ConnectionRefusedError"),
    ("ts", "Deno.connect({hostname: '127.0.0.1', port: PORT}).then(() => {})", "net access"),
    ("shell", "echo; trap 'exit 3' EXIT", "status 3"),
    ("python", CRASH["python"], "status 3"),
    ("ts", CRASH["ts"], "status 3"),
]


def handler(language, source=None):
    source = (source or OBEDIENT[language]).encode()
    return Handler(language, source, jsontext.sha256(source))


async def start(nursery, seconds=20, hidden=()):
    handlers = Handlers(hidden=hidden, seconds=seconds, memory_bytes=192 * 2**20)
    await nursery.start(handlers.run)
    return handlers


async def judge_together(handlers, pairs):
    """Each verdict or error message, with the events sent in the order given."""
    outcomes = {}

    async def judge(index, task_status):
        task_status.started()
        try:
            outcomes[index] = await handlers.judge(*pairs[index])
        except HubError as error:
            outcomes[index] = error.message

    async with trio.open_nursery() as nursery:
        for index in range(len(pairs)):
            await nursery.start(judge, index)
    return [outcomes[index] for index in range(len(pairs))]


@needs_sandbox
@pytest.mark.parametrize("language", ALL)
async def test_an_event_arrives_intact_however_the_source_was_saved(nursery, language):
    saved = handler(language, codecs.BOM_UTF8.decode() + OBEDIENT[language].replace("\n", "\r\n"))
    event = {"big": -(10**40) - 1, "small": [1, 2.5], "text": "é\n\u2028😀 $(x) %s", "digits": "1" * 20}
    verdict = await (await start(nursery)).judge(saved, event | {"raw": jsontext.Raw(b"[\n1]")})
    assert verdict == Block("SEEN", event | {"raw": [1]})


@needs_sandbox
@pytest.mark.parametrize(("language", "code", "cause"), MISDEEDS)
async def test_a_misbehaving_handler_fails_closed_and_then_works_again(
    nursery, tmp_path, monkeypatch, language, code, cause
):
    (tmp_path / "key").write_text("")
    monkeypatch.setenv("HUB_SECRET", "secret")
    handlers = await start(nursery, hidden=[tmp_path])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = code.replace("DATA", str(tmp_path)).replace("PORT", str(listener.getsockname()[1]))
        with pytest.raises(HubError, match=cause) as failed:
            await handlers.judge(handler(language), {"do": code})
    assert failed.value.code is Code.HOOK_FAILED
    assert failed.value.message.isprintable()
    assert await handlers.judge(handler(language), {}) == Block("SEEN", {})


@needs_sandbox
@pytest.mark.parametrize("language", ALL)
async def test_a_loop_fails_only_its_own_event(nursery, language):
    events = [{"n": 0}, {"do": LOOP[language]}, {"n": 2}]
    outcomes = await judge_together(await start(nursery, seconds=1), [(handler(language), e) for e in events])
    assert outcomes[1] == "The hook's handler gave no verdict within 1 s."
    assert outcomes[::2] == [Block("SEEN", event) for event in events[::2]]


@needs_sandbox
@pytest.mark.parametrize("language", WARM)
async def test_prints_and_crashes_shift_no_answer(nursery, language):
    noise = {
        "python": """print('={}', flush=True) or not os.write(1, b'=') or sys.stdin.read()""",
        "ts": """console.log('={}'); Deno.stdout.writeSync(new Uint8Array(9)); void Promise.reject(1)""",
    }[language]
    events = [event for n in range(3) for event in ({"do": noise}, {"n": n}, {"do": CRASH[language]})]
    outcomes = await judge_together(await start(nursery), [(handler(language), e) for e in events])
    assert outcomes[0::3] == [Pass()] * 3
    assert outcomes[1::3] == [Block("SEEN", {"n": n}) for n in range(3)]
    assert all("status 3" in message for message in outcomes[2::3])


@needs_sandbox
async def test_memory_that_earlier_events_left_behind_fails_no_event(nursery):
    handlers = await start(nursery)
    for _ in range(5):
        assert await handlers.judge(handler("python"), {"do": "kept.append(bytes(10**8))"}) == Pass()


@needs_sandbox
async def test_a_caller_that_leaves_shifts_no_answer(nursery):
    handlers = await start(nursery)
    with trio.CancelScope() as leaving:
        leaving.cancel()
        await handlers.judge(handler("python"), {"n": 1})
    assert await handlers.judge(handler("python"), {"n": 2}) == Block("SEEN", {"n": 2})


@needs_sandbox
@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("shell", """test "$(wc -c)" -gt 16777216 && echo '{"decision": "pass"}'"""),
        ("shell", """echo '{"decision": "pass"}'"""),
        ("python", "def handle(e): return len(e['text']) == 2**23 and {'decision': 'pass'}"),
        ("ts", "export default (e) => e.text.length === 2 ** 23 && { decision: 'pass' }"),
    ],
)
async def test_an_event_of_16_mib_is_judged(nursery, language, source):
    assert await (await start(nursery)).judge(handler(language, source), {"text": "é" * 2**23}) == Pass()


@needs_sandbox
@pytest.mark.parametrize(
    ("language", "source", "cause"),
    [
        ("shell", "\nif then", "2.*[Ss]yntax error"),
        ("python", "\ndef handle(:", "SyntaxError.*line 2"),
        ("python", "x = 1", r"must define handle\(event\)"),
        ("ts", "\nexport default (: => 1", "could not be loaded.*(line 2|handler.ts:2)"),
        ("ts", "export const x = 1", "default export must be a function"),
    ],
)
async def test_a_handler_that_cannot_be_loaded_tells_every_caller_why(nursery, language, source, cause):
    for message in await judge_together(await start(nursery), [(handler(language, source), {})] * 3):
        assert re.search(cause, message)


async def test_without_deno_the_error_names_the_extra(nursery, monkeypatch):
    monkeypatch.setitem(sys.modules, "deno", None)
    with pytest.raises(HubError, match=r"circle-hub\[ts\]") as failed:
        await (await start(nursery)).judge(handler("ts"), {})
    assert failed.value.code is Code.SANDBOX_UNAVAILABLE


def counter(name):
    source = f"""
import itertools
count = itertools.count(1)
def handle(event):
    return dict(decision="block", code="{name}", facts=dict(n=next(count)))
"""
    return handler("python", source)


@needs_sandbox
async def test_the_least_recently_used_process_makes_room(nursery, monkeypatch):
    monkeypatch.setattr(pool, "WARM_PROCESSES", 2)
    handlers = await start(nursery)
    assert [(await handlers.judge(counter(name), {})).facts["n"] for name in "ABACAB"] == [1, 1, 2, 1, 3, 1]
    crowd = await judge_together(handlers, [(counter(name), {}) for name in "CDEF"])
    assert [verdict.code for verdict in crowd] == list("CDEF")


@needs_sandbox
async def test_an_idle_process_ends(nursery, monkeypatch):
    monkeypatch.setattr(warm, "IDLE_SECONDS", 0)
    handlers = await start(nursery)
    assert [(await handlers.judge(counter("A"), {})).facts["n"] for _ in range(3)] == [1, 1, 1]


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b'{"decision": "PASS"}',
        b'{"decision": "pass", "facts": {}}',
        b'{"decision": "pass"} {"decision": "pass"}',
        b'{"decision": "block", "code": "NO"}',
        b'{"decision": "block", "code": "no", "facts": {}}',
        b'{"decision": "block", "code": "NO\\n", "facts": {}}',
        b'{"decision": "block", "code": "NO", "facts": []}',
        b'{"decision": "block", "code": "NO", "facts": {}, "\\u001b[2J": 1}',
        b'{"decision": "pass"}' + b" " * 2**16,
    ],
    ids=lambda text: repr(text[:70]),
)
def test_only_the_two_exact_shapes_are_verdicts(text):
    with pytest.raises(HubError) as failed:
        read_verdict(text)
    assert failed.value.code is Code.HOOK_FAILED
    assert failed.value.message.isprintable()


@settings(derandomize=True, max_examples=50, deadline=None)
@given(
    st.from_regex(r"[A-Z][A-Z0-9_]{0,63}", fullmatch=True),
    st.dictionaries(st.text(), st.integers() | st.text() | st.just(Decimal("0.1234567890123456789012"))),
)
def test_a_blocks_code_and_facts_come_back_unchanged(code, facts):
    text = jsontext.encode({"decision": "block", "code": code, "facts": facts})
    assert read_verdict(text) == Block(code, facts)
