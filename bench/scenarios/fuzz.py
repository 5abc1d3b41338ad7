"""Schemathesis over the OpenAPI document, then many generated messages and headers. No reply may be a 500."""

import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import attrs
import tomlkit

from bench import history
from bench.servers.echo import start_echo
from bench.servers.hub import CHECKOUT, Hub, serve, start_hub
from bench.servers.peers import install
from bench.stage import PROGRAMS, BenchError, Stage
from bench.table import Column, Table
from hub.client import Client

EXAMPLES_A_ROUND = 10  # for each route
MESSAGES_A_ROUND = 1000
SPARE_SESSIONS = 300
SETTINGS = {"HUB_CALL_WAIT_SECONDS": "1", "HUB_MAX_STREAMS": "1"}
CHECKS = {"not_a_server_error": {"expected-statuses": ["2xx", "3xx", "4xx", "502", "503", "504"]}}


def run(stage: Stage) -> Table:
    hub, rounds = start_hub(stage), stage.options.rounds
    hub.server.kill()
    spare_tokens = history.add_people(hub, SPARE_SESSIONS)
    hub = attrs.evolve(hub, server=serve(stage, hub.data, SETTINGS))
    hub.add_provider("echo", start_echo(stage).url)
    # A stream never ends. With the only one taken, each that is asked for is read to the point of refusal.
    with Client(hub.server.url, hub.admin_token).stream("/v1/notifications/stream"):
        _try_routes(stage, hub, spare_tokens)
    metrics = stage.request("GET", f"{hub.server.url}/metrics", headers=hub.agent_headers()).text
    statuses = Counter[str]()
    for status, count in re.findall(r'hub_requests_total\{.*status="(\d+)"\} (\S+)', metrics):
        statuses[status] += round(float(count))
    messages = MESSAGES_A_ROUND * rounds
    tests = [sys.executable, "-m", "pytest", "--timeout=0", "tests/hub/faults/test_generated.py"]
    _show(tests, CHECKOUT, FUZZ_EXAMPLES=str(messages))
    title = f"Generated requests by status, and {messages:,} each of messages and headers"
    return Table(title, [Column("replies", dict(sorted(statuses.items())))])


def _try_routes(stage: Stage, hub: Hub, spare_tokens: Sequence[str]) -> None:
    folder = stage.scratch("schemathesis")
    known = [
        {"include-path-regex": path, "parameters": values} for path, values in _real_records(hub).items()
    ]
    config = {"parameters": {"query.scope": "main", "query.waitMs": 0}, "operations": known, "checks": CHECKS}
    (folder / "schemathesis.toml").write_text(tomlkit.dumps(config))
    _show(
        [
            *(install(stage, "schemathesis==4.32.5") / "st", "run", f"{hub.server.url}/v1/openapi.json"),
            *("--header", f"Authorization: Bearer {hub.admin_token}", "--seed", "1"),
            *("--checks", "not_a_server_error,response_schema_conformance", "--phases", "coverage,fuzzing"),
            *(
                "--max-examples",
                str(EXAMPLES_A_ROUND * stage.options.rounds),
                "--suppress-health-check",
                "all",
            ),
            *("--max-redirects", "0", "--warnings", "off"),
        ],
        folder,
        SCHEMATHESIS_HOOKS=str(PROGRAMS / "fuzz_hooks.py"),
        SPARE_TOKENS=" ".join(spare_tokens),
    )


def _show(command: Sequence[str | Path], folder: Path, **variables: str) -> None:
    """Its own report has the input that failed."""
    if subprocess.run(command, cwd=folder, env=os.environ | variables, stdout=sys.stderr).returncode:
        raise BenchError("A generated input made the hub fail. The report is above.")


def _real_records(hub: Hub) -> dict[str, dict[str, str]]:
    """By the routes that take them: a generated id is never found, and would reach nothing behind that refusal."""
    call = {"arguments": {"text": "fuzz"}, "idempotencyKey": "fuzz-key"}
    called, [provider] = hub.api("POST", "/tools/echo.echo/call", call), hub.api("GET", "/providers")
    original = hub.api("POST", "/originals?name=notes.json", {"some": "notes"})
    proposal = hub.api("POST", "/policy", {"policy": {"auditBodies": True}})
    ids = {
        "tasks|audit/calls": called["taskId"],
        "evidence": called["evidenceId"],
        "providers|assets": provider["id"],
        "materials|originals": original["id"],
        "approvals": proposal["approvalId"],
    }
    records = {f"^/v1/({routes})/[{{]id": {"path.id": record} for routes, record in ids.items()}
    return records | {"^/v1/tools/": {"path.name": "echo.echo"}, "^/v1/users/": {"path.username": "person-0"}}
