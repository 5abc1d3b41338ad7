import pytest
import trio
import trio.testing
from attrs import evolve

from actors.upstream.discovery import discover
from store.errors import Code, HubError
from tests.actors.upstream.driving import SECRET, call, reach, running, said, sent, target_of, whoami
from tests.upstreams import until

stateful = pytest.mark.parametrize("way", ["stdio", "http --stateful"])


async def state_of(providers, target):
    seen = await whoami(providers, target)
    return seen["process"], seen["session"]


@stateful
@pytest.mark.parametrize("shared", [False, True])
async def test_callers_share_state_only_if_the_profile_says_so(providers, upstream, way, shared):
    ann = reach(upstream, way, shared=shared)
    assert not providers.ready(ann)
    first = await state_of(providers, ann)
    assert providers.ready(ann)
    assert (await state_of(providers, evolve(ann, caller_id="bob")) == first) == shared
    assert await state_of(providers, ann) == first


@pytest.mark.parametrize("shared", [False, True])
async def test_another_secret_means_another_child(providers, upstream, shared):
    target = reach(upstream, "stdio", shared=shared)
    for secret in ("the-first-secret", "the-second-secret"):
        assert secret in said(await call(providers, evolve(target, secret=secret), "credential"))


async def test_an_idle_session_is_ended_but_not_a_busy_one(nursery, upstream):
    providers, target = await running(nursery, idle_seconds=0.02), reach(upstream, "http --stateful")
    with await sent(providers, target, "slow_write", value="v") as exchange:
        await whoami(providers, evolve(target, caller_id="bob"))
        await until(lambda: len(upstream.sessions) == 1)
        assert providers.ready(target)
        upstream.release()
        assert said(await exchange.receive()) == "wrote v"
    await until(lambda: not upstream.sessions)


@stateful
async def test_retiring_lets_open_exchanges_finish(providers, upstream, way):
    target = reach(upstream, way)
    before = await state_of(providers, target)
    with await sent(providers, target, "slow_write", value="v") as exchange:
        providers.retire("prv")
        assert await state_of(providers, target) != before
        upstream.release()
        assert said(await exchange.receive()) == "wrote v"


async def test_at_the_cap_the_longest_idle_session_makes_room(nursery, upstream):
    providers, target = await running(nursery, max_sessions=2), reach(upstream, "http --stateful")
    ann, bob, cy = (evolve(target, caller_id=name) for name in ("ann", "bob", "cy"))
    for caller in (ann, bob, ann, cy):
        await whoami(providers, caller)
    assert [providers.ready(caller) for caller in (ann, bob, cy)] == [True, False, True]


async def test_with_all_sessions_busy_a_caller_waits_and_then_is_told(nursery, upstream, monkeypatch):
    providers, ann = await running(nursery, max_sessions=1), reach(upstream, "http --stateful")
    held = await providers.open(ann)
    assert await discover(providers, evolve(ann, provider_id="another"))
    with monkeypatch.context() as patch:
        patch.setattr("actors.upstream.discovery.LONGEST_PATIENCE", 0.01)
        with pytest.raises(HubError) as refusal:
            await providers.open(evolve(ann, caller_id="bob"))
    assert refusal.value.code is Code.RESOURCE_BUSY
    async with trio.open_nursery() as waiting:
        waiting.start_soon(whoami, providers, evolve(ann, caller_id="bob"))
        await trio.testing.wait_all_tasks_blocked()
        held.close()


async def test_many_first_callers_of_a_stateless_server_all_get_through(nursery, upstream):
    providers, target = await running(nursery, max_sessions=2), reach(upstream, "http")
    async with trio.open_nursery() as callers:
        for number in range(20):
            callers.start_soon(call, providers, evolve(target, caller_id=str(number)), "slow_write")
        await until(lambda: len(upstream.effects) == 20)
        upstream.release()
    assert upstream.count("initialize") <= 2


async def test_a_child_that_dies_at_start_is_explained_held_back_and_tried_again(
    providers, upstream, monkeypatch
):
    monkeypatch.setattr("actors.upstream.provider.FIRST_PAUSE", 10)
    target = reach(upstream, "stdio", secret=SECRET)
    (upstream.folder / "fail").touch()
    for attempt in range(3):
        if attempt == 2:
            (upstream.folder / "fail").unlink()
        with pytest.raises(HubError, match=r"status 1: cannot start with \[redacted\]") as refusal:
            await discover(providers, target)
        assert refusal.value.code is Code.SOURCE_UNREACHABLE
    now = trio.current_time
    monkeypatch.setattr(trio, "current_time", lambda: now() + 11)
    assert await discover(providers, target)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"command": ["no-such-program"]}, "no-such-program"),
        ({"command": ["true"], "cwd": "/no/such/folder"}, "/no/such/folder"),
    ],
)
async def test_a_command_that_cannot_start_names_the_cause(providers, settings, cause):
    with pytest.raises(HubError, match=cause):
        await providers.open(target_of(settings))


async def test_a_server_that_is_down_fails_clearly_and_recovers(providers, upstream):
    target = reach(upstream, "http")
    upstream.stop()
    with pytest.raises(HubError, match=r"unreachable.*refused"):
        await providers.open(target)
    upstream.http()
    assert await discover(providers, target)


async def test_a_server_that_hangs_at_start_holds_up_no_other(providers, upstream, monkeypatch):
    healthy = reach(upstream, "stdio")
    await whoami(providers, healthy)
    monkeypatch.setattr("actors.upstream.discovery.LONGEST_PATIENCE", 0.3)

    async def open_silent():
        with pytest.raises(HubError, match=r"did not answer within 0\.3 s"):
            await providers.open(
                target_of({"command": ["sh", "-c", "cat >/dev/null; true"]}, provider="silent")
            )

    async with trio.open_nursery() as nursery:
        nursery.start_soon(open_silent)
        assert said(await call(providers, healthy, "echo", text="hi")) == "hi"
