"""Schemathesis over the OpenAPI document, then many generated messages and headers. No reply may be a 500."""

import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import tomlkit

from bench.servers.echo import start_echo
from bench.servers.hub import CHECKOUT, Hub, start_hub
from bench.servers.peers import install
from bench.stage import BenchError, Stage
from bench.table import Column, Table

EXAMPLES_A_ROUND = 10  # for each route
MESSAGES_A_ROUND = 1000
# Those that never end, that end the session, or that would run generated text as a program.
LEFT_OUT = "/stream$|^/v1/(logout|renew|password|hooks/test)$|/suspend$|^/v1/roles/revoke$"
CHECKS = {"not_a_server_error": {"expected-statuses": ["2xx", "3xx", "4xx", "502", "503", "504"]}}


def run(stage: Stage) -> Table:
    hub, rounds = start_hub(stage, {"HUB_CALL_WAIT_SECONDS": "1"}), stage.options.rounds
    hub.add_provider("echo", start_echo(stage).url)
    folder = stage.scratch("schemathesis")
    known = [
        {"include-path-regex": path, "parameters": values} for path, values in _real_records(hub).items()
    ]
    config = {"parameters": {"query.scope": "main", "query.waitMs": 0}, "operations": known, "checks": CHECKS}
    (folder / "schemathesis.toml").write_text(tomlkit.dumps(config))
    _show(
        [
            *(install(stage, "schemathesis==4.32.5") / "st", "run", f"{hub.server.url}/v1/openapi.json"),
            *("--header", f"Authorization: Bearer {hub.admin_token}", "--exclude-path-regex", LEFT_OUT),
            *("--checks", "not_a_server_error", "--phases", "coverage,fuzzing", "--seed", "1"),
            *("--max-examples", str(EXAMPLES_A_ROUND * rounds), "--suppress-health-check", "all"),
            *("--max-redirects", "0", "--warnings", "off"),
        ],
        folder,
    )
    metrics = stage.request("GET", f"{hub.server.url}/metrics", headers=hub.agent_headers()).text
    statuses = Counter[str]()
    for status, count in re.findall(r'hub_requests_total\{.*status="(\d+)"\} (\S+)', metrics):
        statuses[status] += round(float(count))
    messages = MESSAGES_A_ROUND * rounds
    tests = [sys.executable, "-m", "pytest", "--timeout=0", "tests/hub/faults/test_generated.py"]
    _show(tests, CHECKOUT, FUZZ_EXAMPLES=str(messages))
    title = f"Generated requests by status, and {messages:,} each of messages and headers"
    return Table(title, [Column("replies", dict(sorted(statuses.items())))])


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
    return records | {"^/v1/tools/": {"path.name": "echo.echo"}}
