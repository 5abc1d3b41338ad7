"""A skill that calls a tool and writes a file, run by the hub and by the same harness alone. Needs .ci/harnesses."""

import json
import secrets
import sys
import time
from functools import partial
from pathlib import Path

from bench.load import medians
from bench.servers.echo import start_echo
from bench.servers.hub import CHECKOUT, Hub, start_hub
from bench.stage import PROGRAMS, BenchError, Stage, free_port, output_of, tool
from bench.table import Column, Table
from hub.harness.headless import HUB_PORT
from hub.harness.items import File

_SKILL = b"---\nname: report\ndescription: Reports\n---\nCall the echo tool, then write the report.\n"
_WRITE = "echo done > outputs/report.txt"
_SHELLS = {
    "claude-code": {"tool": "Bash", "arguments": {"command": _WRITE}},
    "codex": {"tool": "exec_command", "arguments": {"cmd": _WRITE}},
    "opencode": {"tool": "bash", "arguments": {"command": _WRITE, "description": "Write"}},
    "pi": {"tool": "bash", "arguments": {"command": _WRITE}},
}
_BARE = [sys.executable, "-m", "tests.harnesses.bare"]


def run(stage: Stage) -> Table:
    hub, folder, port = start_hub(stage), stage.scratch("skill"), free_port()
    hub.add_provider("echo", start_echo(stage).url)
    upload = {"harness": "claude-code", "files": [File("report/SKILL.md", _SKILL).to_json()]}
    hub.approve(hub.api("POST", "/harness/import", upload)["approvalId"])
    (folder / "report").mkdir()
    (folder / "report/SKILL.md").write_bytes(_SKILL)
    stage.start("model", [sys.executable, CHECKOUT / "tests/harnesses/model.py", folder, str(port)], port)
    columns = []
    for harness in _SHELLS:
        _pin(hub, harness, f"http://127.0.0.1:{port}")
        contenders = {"hub": partial(_at_hub, hub, harness, folder), "bare": partial(_bare, harness, folder)}
        contenders["hub"]()  # a worker measures an executable once, before its first run
        seconds = medians(contenders, lambda measure: measure(), stage.options.rounds)
        columns.append(Column(harness, seconds, decimals=2, against=["bare"]))
    return Table(f"Seconds for a run: medians of {stage.options.rounds} rounds", columns)


def _pin(hub: Hub, harness: str, model: str) -> None:
    executable, *runtime = json.loads(output_of([*_BARE, harness], cwd=CHECKOUT))
    command = [sys.executable, "-m", "hub", "runner", "add", harness, executable, f"--data={hub.data}"]
    url = model if harness == "claude-code" else f"{model}/v1"
    options = [f"--harness={harness}", "--model=fake", f"--model-url={url}"]
    output_of([*command, *options, *(f"--runtime={path}" for path in runtime)], cwd=CHECKOUT)


def _write_script(harness: str, folder: Path) -> None:
    script = [{"tool": "echo", "arguments": {"text": "hello"}}, _SHELLS[harness]]
    (folder / "script.json").write_text(json.dumps(script))


def _at_hub(hub: Hub, harness: str, folder: Path) -> float:
    _write_script(harness, folder)
    request = {"title": "Bench", "skill": "report", "runner": harness, "tools": ["echo.echo"]}
    started = time.perf_counter()
    task_id = hub.api("POST", "/tasks", request | {"idempotencyKey": secrets.token_hex(8)})["taskId"]
    task = hub.api("GET", f"/tasks/{task_id}/result?waitMs=50000")
    seconds = time.perf_counter() - started
    if not (
        task["result"] and all(task["result"]["structuredContent"][key] for key in ("artifacts", "calls"))
    ):
        raise BenchError(
            f"The run by {harness} is {task['phase']}, without its file or its call: {task['error']}"
        )
    return seconds


def _bare(harness: str, folder: Path) -> float:
    _write_script(harness, folder)
    server = [tool("node"), str(PROGRAMS / "echo.cjs"), str(HUB_PORT), "1"]
    return float(output_of([*_BARE, harness, str(folder), *server], cwd=CHECKOUT))
