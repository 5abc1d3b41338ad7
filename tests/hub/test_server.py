import os
import signal
import ssl
import stat
from pathlib import Path

import httpx2
import pytest
import trio
import trustme

from hub import server
from hub import settings as hub_settings
from hub.serving import listening
from hub.settings import Settings
from tests.hub.faults.wires import connect, head, rest_of
from tests.hubs import hub_process, local_hub, refused, text_of
from tests.upstreams import until


def children_of(pid):
    found = [
        int(child)
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in (task / "children").read_text().split()
    ]
    return found + [descendant for child in found for descendant in children_of(child)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


async def test_sigterm_drains_and_a_kill_leaves_no_child_and_an_honest_record(tmp_path, upstream):
    async with hub_process(tmp_path / "data", HUB_MAX_RUNNING_TASKS="4") as hub:
        await hub.provider("up", upstream.stdio())
        drained = await hub.admin.submit("up.slow_write", {"value": "drained", "gate": "first"})
        resumed = await hub.admin.submit("up.slow_write", {"value": "resumed", "gate": "never"})
        await until(lambda: upstream.effects)
        polling = await connect(hub, head(hub.admin, f"GET /v1/tasks/{resumed}/result?waitMs=60000"))
        large = await hub.admin.request("POST", "/v1/originals?name=large", content=bytes(8_000_000) + b"end")
        reading = await connect(
            hub, head(hub.admin, f"GET /v1/materials/{large.json()['data']['id']}/content")
        )
        await reading.receive_some(100)
        hub.process.send_signal(signal.SIGTERM)
        await until(lambda: "draining" in hub.log.read_text())
        upstream.release("first")
        await trio.sleep(server._LAST_REPLIES_SECONDS + 0.3)  # a slow reader
        assert (await rest_of(reading)).endswith(b"end")
        assert b"The hub is stopping" in await rest_of(polling)
        await trio.to_thread.run_sync(hub.process.communicate)
        assert (hub.process.returncode, upstream.effects) == (0, ["drained"])

        await trio.to_thread.run_sync(hub.start)
        assert text_of((await hub.admin.ended(drained))["result"]) == "wrote drained"
        await until(lambda: "resumed" in upstream.effects)
        children = children_of(hub.process.pid)
        hub.stop()
        await until(lambda: children and not any(map(is_running, children)))

        await trio.to_thread.run_sync(hub.start)
        assert (await hub.admin.ended(resumed))["phase"] == "unknown"
        assert upstream.effects == ["drained", "resumed"]
        assert stat.S_IMODE(hub.folder.path.stat().st_mode) == 0o700


async def test_a_keyless_write_repeated_after_a_restart_is_sent_once(tmp_path, upstream):
    call = {"name": "up.slow_write", "arguments": {"value": "once"}}
    async with local_hub(tmp_path / "data") as hub, trio.open_nursery() as nursery:
        await hub.provider("up", upstream.http())
        nursery.start_soon(lambda: hub.admin.rpc("tools/call", **call))
        await until(lambda: upstream.effects)
        nursery.cancel_scope.cancel()

    async with local_hub(tmp_path / "data") as hub:
        assert text_of(await hub.admin.rpc("tools/call", **call)).startswith("OUTCOME_UNKNOWN")
    assert upstream.effects == ["once"]


async def test_a_second_hub_on_one_folder_is_refused(hub):
    with refused("STATE_CONFLICT", "already running"):
        async with local_hub(hub.folder.path):
            pytest.fail("it started")


@pytest.mark.parametrize(
    ("bind", "cause"), [("0.0.0.0:0", "tls_certificate"), ("8420", "HOST:PORT"), ("a:b", "Port")]
)
def test_an_unprotected_or_malformed_address_is_refused(bind, cause):
    with refused("INVALID_PAYLOAD", cause):
        listening.bind(Settings(bind=bind))


async def test_it_serves_tls_from_the_configured_files(hub, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(context)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "hub.pem")
    settings = Settings(bind="127.0.0.1:0", tls_certificate=os.fspath(tmp_path / "hub.pem"))

    with listening.bind(settings) as listener:
        url = listening.url_of(settings, listener)
        async with (
            trio.open_nursery() as nursery,
            httpx2.AsyncClient(verify=context, trust_env=False) as http,
        ):
            await nursery.start(server.serve, hub.services, listener, listening.tls_context(settings))
            assert url.startswith("https:")
            assert (await http.get(f"{url}/healthz")).status_code == 200
            hub.services.stopping.set()


def test_a_variable_overrides_the_settings_file_however_that_was_saved(tmp_path):
    file = tmp_path / "hub.toml"
    file.write_bytes(b"\xef\xbb\xbfmax_streams = 9\r\ncall_wait_seconds = 5\r\n")

    loaded = hub_settings.load(file, {"HUB_MAX_STREAMS": "2"})
    assert (loaded.max_streams, loaded.call_wait_seconds) == (2, 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("max_stream = 1", "'max_stream'"), ("max_streams = 0", "max_streams"), ("=", "line 1")],
)
def test_a_wrong_setting_is_named(tmp_path, text, cause):
    (tmp_path / "hub.toml").write_text(text)
    with refused("INVALID_PAYLOAD", cause):
        hub_settings.load(tmp_path / "hub.toml", {})
