import itertools
from functools import partial

import pytest
import trio
from attrs import evolve

from actors.upstream import headers
from store import jsontext
from store.errors import Code, HubError
from store.outcomes import Answered, Lost, Refused
from tests.actors.upstream.driving import SECRET, call, ending, reach, said, sent, target_of, whoami
from tests.upstreams import until


async def test_only_statuses_that_prove_nothing_ran_are_refusals(providers, upstream):
    target = reach(upstream, "http", secret=SECRET)
    endings = {
        400: (Refused, Code.RUNTIME_FAILED),
        401: (Refused, Code.SOURCE_LOGIN_EXPIRED),
        403: (Refused, Code.SOURCE_LOGIN_EXPIRED),
        429: (Refused, Code.RATE_LIMITED),
    } | dict.fromkeys((202, 307, 408, 500, 503), (Lost, Code.RUNTIME_FAILED))
    for status, expected in endings.items():
        outcome = await call(providers, target, "fail", how="status", code=status)
        assert ending(outcome) == expected
        assert SECRET not in outcome.error.message
    assert len(upstream.effects) == len(endings)


async def test_a_session_is_kept_and_opened_again_when_forgotten(providers, upstream):
    target = reach(upstream, "http --stateful")
    first = (await whoami(providers, target))["session"]
    assert (await whoami(providers, target))["session"] == first
    upstream.forget_sessions()
    assert said(await call(providers, target, "write", value="once")) == "wrote once"
    assert (await whoami(providers, target))["session"] != first
    assert (upstream.effects, upstream.count("initialize")) == (["once"], 2)


async def test_a_second_404_is_a_refusal(providers, upstream):
    outcome = await call(providers, reach(upstream, "http --stateful"), "fail", how="status", code=404)
    assert ending(outcome) == (Refused, Code.RUNTIME_FAILED)
    assert upstream.count("tools/call") == 2


async def test_a_stateless_server_shares_a_pool_and_each_request_has_its_own_secret(providers, upstream):
    settings = upstream.http()
    for caller, secret in [("ann", "secret-of-ann"), ("bob", "secret-of-bob"), ("cy", None)]:
        seen = await whoami(providers, target_of(settings, caller, secret=secret))
        assert seen["headers"].get("authorization") == (secret and f"Bearer {secret}")
    assert upstream.count("initialize") == 1


async def test_a_server_that_becomes_stateful_gives_each_caller_a_session(providers, upstream):
    ann = reach(upstream, "http")
    await whoami(providers, ann)
    upstream.stop()
    upstream.http("--stateful")
    sessions = {
        (await whoami(providers, target))["session"] for target in (ann, evolve(ann, caller_id="bob"))
    }
    assert sessions == {session.name for session in upstream.sessions}
    assert len(sessions) == 2


async def test_a_connection_that_the_server_closed_is_not_used(providers, upstream):
    target = reach(upstream, "http")
    await whoami(providers, target)
    upstream.stop()
    assert ending(await call(providers, target, "write")) == (Refused, Code.SOURCE_UNREACHABLE)
    upstream.http()
    assert said(await call(providers, target, "write", value="once")) == "wrote once"
    assert upstream.effects == ["once"]


async def test_a_modern_call_is_cancelled_by_closing_its_stream(providers, upstream, nursery):
    with await sent(providers, reach(upstream, "http --modern"), "slow_write") as exchange:
        await until(lambda: upstream.effects)
        nursery.start_soon(exchange.cancel)
        assert ending(await exchange.receive()) == (Lost, Code.TASK_CANCELLED)
    assert upstream.count("notifications/cancelled") == 0


async def test_a_credential_goes_where_the_profile_says(providers, upstream):
    settings = upstream.http()
    keyed = target_of(settings, secret=SECRET, credential_header="X-Api-Key")
    seen = (await whoami(providers, keyed))["headers"]
    assert (seen["x-api-key"], seen.get("authorization")) == (SECRET, None)
    schemed = target_of(settings, secret=SECRET, credential_scheme="Token")
    assert (await whoami(providers, schemed))["headers"]["authorization"] == f"Token {SECRET}"
    with pytest.raises(HubError, match="line break"):
        await providers.open(evolve(keyed, secret="pasted-secret\n"))


@pytest.mark.parametrize(
    ("url", "private"),
    [
        ("https://mcp.test", True),
        ("http://localhost:1", True),
        ("http://[::1]:1", True),
        ("http://127.0.0.1.mcp.test", False),
        ("http://192.0.2.1", False),
    ],
)
def test_only_https_and_loopback_are_private(url, private):
    assert headers.is_private(target_of({"url": url}).profile) == private


async def test_a_credential_needs_an_exception_to_travel_in_the_clear(providers, upstream, monkeypatch):
    monkeypatch.setattr(headers, "is_private", lambda profile: False)
    target = reach(upstream, "http", secret=SECRET)
    with pytest.raises(HubError, match="plain HTTP"):
        await providers.open(target)
    assert upstream.requests == []
    assert SECRET in said(await call(providers, evolve(target, allow_plain_http=True), "credential"))
    with pytest.raises(HubError, match="plain HTTP"):
        await providers.open(target)


def framed(body):
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


async def canned(reply, numbers, stream):
    """Answer a tool call with `reply` and hang up; answer anything else with the number of the connection."""
    number = next(numbers)
    async for request in stream:
        message = jsontext.decode(request.partition(b"\r\n\r\n")[2])
        result = {"protocolVersion": "2025-06-18", "connection": number}
        body = jsontext.encode({"jsonrpc": "2.0", "id": message.get("id"), "result": result})
        if message["method"] == "tools/call":
            return await stream.send_all(reply(body))
        await stream.send_all(framed(body))
    return None


async def canned_target(nursery, reply):
    serve = partial(trio.serve_tcp, partial(canned, reply, itertools.count()), 0, host="127.0.0.1")
    [listener] = await nursery.start(serve)
    return target_of({"url": f"http://127.0.0.1:{listener.socket.getsockname()[1]}"})


STREAM = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (lambda body: b"HTTP/1.1 103 Early Hints\r\n\r\n" + framed(body), Answered),
        (lambda body: b"HTTP/1.0 200 OK\r\n\r\n" + body, Answered),
        (lambda body: STREAM + b": hello\r\rdata:\r\rdata:" + body + b"\r\r", Answered),
        (lambda body: STREAM + b"data:" + body, Lost),
        (lambda body: framed(body)[:-5], Lost),
        (lambda body: framed(body.replace(b'"id":', b'"id":9')), Lost),
        (lambda body: framed(body.replace(b"2025", b"\xff")), Lost),
        (lambda body: b"SSH-2.0\r\n", Lost),
        (lambda body: b"", Lost),
    ],
)
async def test_an_odd_reply_is_answered_or_lost_but_never_refused(providers, nursery, reply, kind):
    assert isinstance(await call(providers, await canned_target(nursery, reply), "any"), kind)


async def test_a_connection_is_reused_only_while_it_is_young(providers, nursery, monkeypatch):
    target = await canned_target(nursery, framed)

    async def connection_used():
        exchange = await providers.open(target)
        await exchange.send("ping", {})
        outcome = await exchange.receive()
        exchange.close()
        return jsontext.decode(outcome.result)["connection"]

    monkeypatch.setattr("actors.upstream.connection.REUSE_SECONDS", 60)
    assert await connection_used() == await connection_used() == 0
    monkeypatch.setattr("actors.upstream.connection.REUSE_SECONDS", 0)
    assert await connection_used() != 0
