"""The official conformance suite, through the hub to a fixture upstream."""

import json
import re
from functools import partial
from itertools import cycle
from pathlib import Path

import trio
from attrs import evolve
from hypercorn.config import Config, Sockets
from hypercorn.trio.run import worker_serve
from hypercorn.utils import wrap_app

from hub.mcp.endpoint import Endpoint
from hub.serving import listening
from hub.settings import Settings
from tests.hub.mcp.everything import PROMPTS, SLOW_SECONDS, TOOLS
from tests.hub.mcp.peers import EVERYTHING, PEERS, needs_peers, node
from tests.hub.mcp.wire import HANDSHAKE, MODERN

SUITE = PEERS / "node_modules/@modelcontextprotocol/conformance/dist/index.js"
MANUAL = Path(__file__).parents[3] / "docs/mcp.md"
FIXTURE_NAME = re.compile(
    rf'(?:^|(?<="name":")|(?<="name": "))(?=(?:{"|".join([*TOOLS, *PROMPTS])})(?:"|$))'.encode()
)


def adapter(endpoint, token, change_catalog):
    """The suite sends no token and knows no provider's prefix, so this adds both. It changes nothing else."""

    async def app(scope, receive, send):
        if scope["type"] == "lifespan":
            while True:
                await send({"type": f"{(await receive())['type']}.complete"})
        headers = [
            (name, FIXTURE_NAME.sub(b"fixture.", value) if name == b"mcp-name" else value)
            for name, value in scope["headers"]
        ]

        async def prefixed():
            event = await receive()
            if b"test_trigger_" in event.get("body", b""):
                await change_catalog()
            return event | {"body": FIXTURE_NAME.sub(b"fixture.", event.get("body", b""))}

        async def unprefixed(event):
            if "headers" in event:
                event["headers"] = [header for header in event["headers"] if header[0] != b"content-length"]
            await send(event | {"body": event.get("body", b"").replace(b'"name":"fixture.', b'"name":"')})

        await endpoint(
            scope
            | {
                "headers": [*headers, (b"authorization", f"Bearer {token}".encode())],
                "state": {"cut_off": trio.Event()},
            },
            prefixed,
            unprefixed,
        )

    return app


async def run_suite(url, revision, folder):
    options = ["--url", f"{url}/mcp", "--requirements", revision, "--output-dir", folder / revision]
    run = await node(SUITE, "server", *options, folder=folder)
    assert (folder / revision).exists(), run.stderr


def checks_in(folder):
    for file in folder.glob("*/server-*/checks.json"):
        scenario = re.fullmatch(r"server-(.*)-\d{4}-\d\d-\d\dT.*", file.parent.name)[1]
        for check in json.loads(file.read_bytes()):
            yield check | {"names": {scenario, check["id"]}}


@needs_peers
async def test_every_scenario_passes_but_those_that_the_manual_excuses(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("hub.mcp.following._HANDLE_AFTER_MS", SLOW_SECONDS * 1000 - 150)
    await hub.provider("fixture", EVERYTHING)
    spare = await hub.provider("spare", {"command": [*EVERYTHING["command"], "tools", "prompts"]})
    switches = cycle(["disable", "activate"])
    chosen, config = Settings(bind="127.0.0.1:0"), Config()
    config.loglevel = "WARNING"
    with listening.bind(chosen) as listener:
        url = listening.url_of(chosen, listener)
        app = adapter(
            Endpoint(evolve(hub.services, url=url)),
            (await hub.admin.agent()).token,
            lambda: hub.admin.post(f"/v1/assets/{spare}/{next(switches)}"),
        )
        serve = partial(worker_serve, wrap_app(app, 0, "asgi"), config, sockets=Sockets([], [listener], []))
        async with trio.open_nursery() as serving:
            await serving.start(serve)
            async with trio.open_nursery() as runs:
                for revision in (HANDSHAKE, MODERN):
                    runs.start_soon(run_suite, url, revision, tmp_path)
            serving.cancel_scope.cancel()

    checks = list(checks_in(tmp_path))
    failed = [check for check in checks if check["status"] == "FAILURE"]
    excused = set(re.findall(r"`([a-z0-9-]+)`", MANUAL.read_text().partition("## Conformance")[2]))
    assert [
        (check["id"], check.get("errorMessage")) for check in failed if not check["names"] & excused
    ] == []
    assert excused <= {name for check in failed for name in check["names"]}
    assert len(checks) - len(failed) > 240
