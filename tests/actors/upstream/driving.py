"""Use the executor the way a worker does."""

from contextlib import closing

import tomlkit

from actors.executor import Target
from actors.upstream.providers import Providers
from store import jsontext
from store.outcomes import Answered
from store.profiles import parse

SECRET = "s3cret/with+odd=signs"
LIMIT = 2**20
ACCEPT = {"action": "accept", "content": {"name": "Ada"}}


async def running(nursery, **settings):
    defaults = {"hidden": [], "max_result_bytes": LIMIT, "idle_seconds": 60, "max_sessions": 8}
    providers = Providers(**defaults | settings)
    await nursery.start(providers.run)
    return providers


def target_of(settings, caller="ann", provider="prv", secret=None, **more):
    return Target(provider, parse("up", tomlkit.dumps(settings | more).encode()), caller, secret)


def reach(upstream, way, **more):
    """`way` is a transport and the scripted server's options, such as "http --stateful"."""
    transport, *options = way.split()
    place = {"credential_env": "UPSTREAM_SECRET"} if transport == "stdio" else {}
    return target_of(getattr(upstream, transport)(*options) | place, **more)


async def sent(providers, target, name, on_progress=None, /, **arguments):
    exchange = await providers.open(target)
    await exchange.send("tools/call", {"name": name, "arguments": arguments}, on_progress)
    return closing(exchange)


async def call(providers, target, name, on_progress=None, /, **arguments):
    with await sent(providers, target, name, on_progress, **arguments) as exchange:
        return await exchange.receive()


def result(outcome):
    assert isinstance(outcome, Answered), outcome
    return jsontext.decode(outcome.result)


def said(outcome):
    return result(outcome)["content"][0]["text"]


def ending(outcome):
    return type(outcome), outcome.error.code


async def whoami(providers, target):
    return result(await call(providers, target, "whoami"))["structuredContent"]
