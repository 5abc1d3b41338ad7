"""Importing and installing skills, as whole processes, against rulesync; and calls during an import."""

import json
import os
import secrets
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.servers.echo import ARGUMENTS, start_echo
from bench.servers.hub import CHECKOUT, Hub, start_hub
from bench.stage import BenchError, Stage, output_of
from bench.table import Column, Table

RULESYNC = "rulesync@17.0.0"
FEW, MANY = 200, 2000

_PEER, _HUB, _HUB_MANY = f"rulesync, {FEW}", f"hub, {FEW}", f"hub, {MANY:,}"


def run(stage: Stage) -> Table:
    rulesync, echo = _install_rulesync(stage), start_echo(stage)
    taken: defaultdict[str, list[Sequence[float]]] = defaultdict(list)
    for _ in range(stage.options.rounds):
        taken[_PEER].append(_time_rulesync(stage, rulesync))
        for row, count in ((_HUB, FEW), (_HUB_MANY, MANY)):
            hub = start_hub(stage)
            hub.add_provider("echo", echo.url)
            taken[row].append((*_time_hub(stage, hub, count), *_calls_during_import(stage, hub, count)))
            hub.server.kill()

    def medians(index: int) -> dict[str, float]:
        measured = {row: rounds for row, rounds in taken.items() if index < len(rounds[0])}
        return {row: statistics.median(one[index] for one in rounds) for row, rounds in measured.items()}

    return Table(
        f"Skills, whole process: medians of {stage.options.rounds} rounds",
        [
            Column("import\ns", medians(0), decimals=2, against=[_PEER]),
            Column("install\ns", medians(1), decimals=2, against=[_PEER]),
            Column("a call\nmeanwhile,\np50 ms", medians(2), decimals=1),
            Column("longest\nms", medians(3)),
        ],
    )


def _time_rulesync(stage: Stage, program: Path) -> tuple[float, float]:
    project, env = _project(stage, FEW), {"PATH": os.environ["PATH"], "HOME": str(stage.scratch("home"))}
    importing, _ = _timed(
        [program, "import", "--targets", "claudecode", "--features", "skills"], env, project
    )
    generating, _ = _timed(
        [program, "generate", "--targets", "opencode", "--features", "skills"], env, project
    )
    _require_skills(project, FEW)
    return importing, generating


def _time_hub(stage: Stage, hub: Hub, count: int) -> tuple[float, float]:
    importing, reply = _command(hub, _project(stage, count), "import", ".", "--json")
    hub.approve(json.loads(reply)["approvalId"])
    target = stage.scratch("target")
    installing, _ = _command(hub, target, "install", "--all", "--target", "opencode")
    _require_skills(target, count)
    return importing, installing


def _calls_during_import(stage: Stage, hub: Hub, count: int) -> tuple[float, float]:
    """The median and the longest wait, in milliseconds, of a caller who never pauses."""

    def call() -> float:
        began = time.perf_counter()
        hub.api(
            "POST", "/tools/echo.echo/call", {"arguments": ARGUMENTS, "idempotencyKey": secrets.token_hex()}
        )
        return (time.perf_counter() - began) * 1000

    project, waits = _project(stage, count), []
    call()
    with ThreadPoolExecutor() as pool:
        importing = pool.submit(_command, hub, project, "import", ".")
        while not importing.done():
            waits.append(call())
        importing.result()
    return statistics.median(waits), max(waits)


def _command(hub: Hub, folder: Path, *arguments: str) -> tuple[float, str]:
    env = {"HUB_URL": hub.server.url, "HUB_TOKEN": hub.admin_token, "PYTHONPATH": str(CHECKOUT)}
    return _timed([sys.executable, "-m", "hub", *arguments], env, folder)


def _timed(command: Sequence[str | Path], env: Mapping[str, str], folder: Path) -> tuple[float, str]:
    began = time.perf_counter()
    printed = output_of(command, env, folder)
    return time.perf_counter() - began, printed


def _project(stage: Stage, count: int) -> Path:
    """Skills of a usual size, each with one more file, and no two files alike."""
    project = stage.scratch("project")
    for _ in range(count):
        name = f"skill-{secrets.token_hex(6)}"
        folder = project / ".claude/skills" / name
        folder.mkdir(parents=True)
        steps = f"Carry out the next step of {name}, and check its result.\n" * 60
        (folder / "SKILL.md").write_text(f"---\nname: {name}\ndescription: Use it for {name}\n---\n{steps}")
        (folder / "reference.md").write_text(steps[:1500])
    os.sync()  # or whoever syncs next pays for these files too
    return project


def _require_skills(project: Path, count: int) -> None:
    written = len(list(project.glob(".opencode/skill*/*/*.md")))
    if written != 2 * count:
        raise BenchError(f"{written} files were installed, not {2 * count}.")


def _install_rulesync(stage: Stage) -> Path:
    prefix = stage.options.cache / RULESYNC
    program = prefix / "node_modules/.bin/rulesync"
    if not program.exists():
        output_of(["npm", "install", "--prefix", prefix, "--ignore-scripts", "--no-audit", RULESYNC])
    return program
