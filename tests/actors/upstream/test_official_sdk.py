import subprocess
import sys

import pytest
import trustme
from attrs import evolve

from actors.upstream.discovery import discover
from store.errors import Code, HubError
from tests.actors.upstream.driving import ACCEPT, call, result, said, sent, target_of
from tests.upstreams import HERE, until

COMMAND = [sys.executable, str(HERE / "official.py")]
TOKEN = "official-bearer-token"


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    command = [*COMMAND, "--http", "--tls", str(folder / "server.pem")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        port = int(server.stdout.readline())
        yield lambda name: {"url": f"https://127.0.0.1:{port}/{name}/mcp", "ca": str(folder / "ca.pem")}


async def exercise(providers, target, version, *, streams=True, asks=True):
    assert {"add", "greet"} < {tool["name"] for tool in await discover(providers, target)}
    assert result(await call(providers, target, "add", a=10**20, b=1))["structuredContent"] == {
        "result": 10**20 + 1
    }
    assert result(await call(providers, target, "add", a="one"))["isError"]
    for region in ("west", " 世界\r\nX: y", "=?base64?literal?=", "z" * 5000):
        assert said(await call(providers, target, "locate", region=region)) == region
    reports = []
    assert said(await call(providers, target, "work", reports.append)) == version
    assert reports == [{"progress": 1, "total": 2}] * streams
    if asks:
        with await sent(providers, target, "greet") as exchange:
            await exchange.answer(dict.fromkeys((await exchange.receive()).requests, ACCEPT))
            assert said(await exchange.receive()) == "hello Ada"


async def test_a_child_is_spoken_to_in_the_modern_revision(providers, changes, monkeypatch):
    monkeypatch.setattr("actors.upstream.handshake.PROBE_SECONDS", 0.05)  # less than it needs to start
    target = target_of({"command": COMMAND})
    await exercise(providers, target, "2026-07-28")
    await call(providers, target, "announce")
    await until(lambda: len(changes) > 1)


async def test_a_child_is_spoken_to_after_a_handshake(providers, monkeypatch):
    async def no_probe(session):
        return None

    monkeypatch.setattr("actors.upstream.handshake._probe", no_probe)
    await exercise(providers, target_of({"command": COMMAND}), "2025-11-25")


@pytest.mark.parametrize("name", ["modern", "stateful", "json", "stateless", "resumable"])
async def test_each_kind_of_endpoint_works_over_tls_with_a_bearer(providers, endpoint, name):
    target, version = (
        target_of(endpoint(name), secret=TOKEN),
        "2026-07-28" if name == "modern" else "2025-11-25",
    )
    await exercise(providers, target, version, streams=name != "json", asks=name not in ("json", "stateless"))
    assert providers.ready(evolve(target, caller_id="bob")) == (name in ("modern", "stateless"))


@pytest.mark.parametrize("name", ["modern", "stateful"])
async def test_a_change_is_heard_on_the_servers_own_stream(providers, endpoint, changes, name):
    assert said(await call(providers, target_of(endpoint(name), secret=TOKEN), "announce")) == "announced"
    await until(lambda: len(changes) > 1)


async def test_a_ping_on_the_servers_own_stream_is_answered(providers, endpoint):
    assert said(await call(providers, target_of(endpoint("stateful"), secret=TOKEN), "ping_client")) == "pong"


async def test_a_missing_credential_is_told_apart_and_does_not_delay_the_right_one(providers, endpoint):
    for secret in (None, "a-wrong-token", "another-wrong-token"):
        with pytest.raises(HubError) as refusal:
            await discover(providers, target_of(endpoint("modern"), secret=secret))
        assert refusal.value.code is Code.SOURCE_LOGIN_EXPIRED
    assert await discover(providers, target_of(endpoint("modern"), secret=TOKEN))


async def test_a_certificate_must_be_trusted_and_name_the_host(providers, endpoint):
    url, ca = endpoint("modern").values()
    for settings, cause in [
        ({"url": url}, "certificate verify failed"),
        ({"url": url.replace("127.0.0.1", "localhost"), "ca": ca}, "mismatch"),
        ({"url": url, "ca": ca + ".absent"}, "ca file cannot be used"),
    ]:
        with pytest.raises(HubError, match=cause) as refusal:
            await providers.open(target_of(settings, secret=TOKEN))
        assert refusal.value.code is Code.SOURCE_UNREACHABLE
