"""What holds on every transport and in both eras."""

import pytest
import trio

from actors.upstream.discovery import discover
from store import jsontext
from store.errors import Code, HubError
from store.outcomes import Answered, Lost, Question, Refused
from tests.actors.upstream.driving import ACCEPT, LIMIT, SECRET, call, ending, reach, result, said, sent
from tests.upstreams import TOOLS, until

transports = pytest.mark.parametrize("way", ["stdio", "http", "http --sse"])
eras = pytest.mark.parametrize("way", ["stdio", "stdio --modern", "http --stateful", "http --modern"])


@eras
async def test_tools_are_listed_exactly_as_received_from_every_page(providers, upstream, way):
    odd = [
        {"name": "getHTTP-Thing" + "x" * 200, "description": "`a` <script>", "inputSchema": {}},
        {
            "name": "refs",
            "inputSchema": {"$defs": {"n": {"const": 10**20 + 1}}, "oneOf": [{"$ref": "#/$defs/n"}]},
        },
    ]
    upstream.set_tools(odd + TOOLS)
    assert await discover(providers, reach(upstream, f"{way} --page-size 4")) == odd + TOOLS


@transports
async def test_results_keep_their_bytes_and_numbers_their_digits(providers, upstream, way):
    target = reach(upstream, way)
    for text in (
        '{"content": [{"type":"resource","resource":{}}, {"type":"new"}], "structuredContent":{"n":1.10}}',
        '{"isError":true,"content":[{"type":"text","text":"\\u00e9 é \u2028"}],"id":100000000000000000001}',
    ):
        assert await call(providers, target, "raw", result=text) == Answered(text.encode())
    numbers = {"a": 1234567890123456789, "b": 100000000000000000001, "c": "y" * (LIMIT // 2)}
    assert result(await call(providers, target, "mirror", **numbers))["structuredContent"] == numbers


@transports
async def test_an_unusable_answer_is_lost_and_the_next_call_works(providers, upstream, way):
    target = reach(upstream, way)
    for text in ("<garbage>", "[]", "null", "[" * 5000):
        assert ending(await call(providers, target, "raw", result=text)) == (Lost, Code.RUNTIME_FAILED)
    for size in (LIMIT, 3 * LIMIT):
        assert ending(await call(providers, target, "big", size=size)) == (Lost, Code.RESULT_TOO_LARGE)
    assert len(said(await call(providers, target, "big", size=LIMIT - 100))) == LIMIT - 100


@transports
async def test_only_errors_that_prove_nothing_ran_are_refusals(providers, upstream, way):
    target = reach(upstream, way, secret=SECRET)
    for code, kind in {-32700: Refused, -32600: Refused, -32601: Refused, -32603: Lost, -32000: Lost}.items():
        outcome = await call(providers, target, "fail", how="rpc_error", code=code)
        assert ending(outcome) == (kind, Code.RUNTIME_FAILED)
        assert outcome.error.details["rpcCode"] == code
        assert "[redacted]" in outcome.error.message
    assert ending(await call(providers, target, "absent")) == (Refused, Code.INVALID_PAYLOAD)
    assert ending(await call(providers, target, "fail", how="crash")) == (Lost, Code.SOURCE_UNREACHABLE)
    assert len(upstream.effects) == 6


@eras
async def test_progress_reaches_the_caller_before_the_result(providers, upstream, way):
    reports = []
    assert said(await call(providers, reach(upstream, way), "progress", reports.append)) == "done"
    assert reports == [{"progress": 1, "total": 2}, {"progress": 2, "total": 2}]


@eras
async def test_a_late_answer_is_received_after_a_wait_was_given_up(providers, upstream, way):
    with await sent(providers, reach(upstream, way), "slow_write", value="once") as exchange:
        while not upstream.effects:
            with trio.move_on_after(0.01):
                await exchange.receive()
        upstream.release()
        assert said(await exchange.receive()) == said(await exchange.receive()) == "wrote once"
    assert upstream.effects == ["once"]


@eras
async def test_a_question_is_answered_within_the_same_exchange(providers, upstream, way):
    with await sent(providers, reach(upstream, way), "ask", message="Who?") as exchange:
        question = await exchange.receive()
        [(key, params)] = question.requests.items()
        assert params["message"] == "Who?"
        with trio.move_on_after(0.01):
            await exchange.receive()
        await exchange.answer({key: ACCEPT})
        assert said(await exchange.receive()) == "hello Ada"
    assert upstream.effects == ["Ada"]


async def test_a_refusal_after_a_question_does_not_prove_that_nothing_ran(providers, upstream):
    with await sent(providers, reach(upstream, "http --modern"), "ask") as exchange:
        assert isinstance(await exchange.receive(), Question)
        upstream.set_tools([])
        await exchange.answer({"who": ACCEPT})
        assert ending(await exchange.receive()) == (Lost, Code.INVALID_PAYLOAD)


async def test_a_cancel_during_a_modern_question_sends_nothing_more(providers, upstream):
    with await sent(providers, reach(upstream, "stdio --modern"), "ask") as exchange:
        await exchange.receive()
        await exchange.cancel()
        assert ending(await exchange.receive()) == (Lost, Code.TASK_CANCELLED)
    assert upstream.count("tools/call") == 1


@pytest.mark.parametrize("way", ["stdio", "http", "http --stateful"])
async def test_requests_for_roots_sampling_or_a_ping_do_not_hang_a_call(providers, upstream, way):
    target = reach(upstream, way)
    ping, roots, sampling = [
        result(await call(providers, target, "probe", method=method))["structuredContent"]
        for method in ("ping", "roots/list", "sampling/createMessage")
    ]
    assert (ping["result"], roots["result"], sampling["error"]["code"]) == ({}, {"roots": []}, -32601)


async def test_a_modern_server_gets_no_roots_no_sampling_and_no_endless_rounds(providers, upstream):
    target = reach(upstream, "stdio --modern")
    roots = result(await call(providers, target, "probe", method="roots/list"))["structuredContent"]
    assert roots == {"result": {"roots": []}}
    assert isinstance(await call(providers, target, "probe", method="sampling/createMessage"), Lost)
    assert isinstance(await call(providers, target, "raw", result='{"resultType":"novel"}'), Lost)
    again = {"resultType": "input_required", "inputRequests": {"a": {"method": "elicitation/create"}}}
    with await sent(providers, target, "raw", result=jsontext.encode(again).decode()) as exchange:
        while isinstance(outcome := await exchange.receive(), Question):
            await exchange.answer({"a": ACCEPT})
    assert "more than 32 times" in outcome.error.message


@pytest.mark.parametrize("way", ["stdio", "stdio --modern", "http --stateful"])
async def test_a_cancel_is_passed_on_and_an_answer_may_still_come(providers, upstream, way):
    with await sent(providers, reach(upstream, way), "slow_write", value="v") as exchange:
        await until(lambda: upstream.effects)
        await exchange.cancel()
        await until(lambda: upstream.count("notifications/cancelled"))
        upstream.release()
        assert said(await exchange.receive()) == "wrote v"


@transports
async def test_a_changed_list_and_each_handshake_are_reported(providers, upstream, changes, way):
    target = reach(upstream, way)
    await call(providers, target, "echo", text="a")
    assert changes == [target]
    await call(providers, target, "announce")
    assert changes == [target, target]


async def test_discovery_is_bounded_and_names_what_is_wrong(providers, upstream, monkeypatch):
    target = reach(upstream, "stdio --page-size 0")
    monkeypatch.setattr("actors.upstream.discovery.MAX_PAGES", 5)
    with pytest.raises(HubError, match="more than 5 pages"):
        await discover(providers, target)
    upstream.set_tools([{"title": "no name"}])
    with pytest.raises(HubError, match="named tools"):
        await discover(providers, reach(upstream, "stdio"))
    with pytest.raises(HubError, match="version of MCP that the hub does not: 1999"):
        await discover(providers, reach(upstream, "stdio --version 1999"))
