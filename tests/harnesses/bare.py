"""For the benchmark: a harness that runs a skill without the hub, in a new home, and calls a server directly.

`python -m tests.harnesses.bare HARNESS` prints its executable and its runtime. With a folder that holds
`report/SKILL.md` and `script.json`, and the command of a server on port 8702, it prints the seconds of one run.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import tomlkit

from hub.harness.adapters import ADAPTERS
from hub.harness.connection import SERVER, TOKEN_VARIABLE
from hub.harness.headless import HUB_PORT, HUB_URL
from tests.harnesses.clis import MODULES, PREFIX, SETUPS
from tests.harnesses.lab import open_lab
from tests.hub.harness.folders import write

PROMPTS = {
    "claude-code": ["/report go", "--allowedTools", f"Bash,mcp__{SERVER}"],
    "codex": ["--dangerously-bypass-approvals-and-sandbox", "$report go"],
    "opencode": ["--auto", "--title", "run", "--command", "report", "go"],
    "pi": ["/skill:report go"],
}
AWAIT_SERVER = f"import socket\nwhile socket.socket().connect_ex(('127.0.0.1', {HUB_PORT})): pass"


def seconds_of_one_run(harness, source, server):
    adapter = ADAPTERS[harness]
    connection, path = adapter.connection, adapter.connection.config.project[-1]
    config = {connection.servers: {SERVER: {connection.url_key: HUB_URL} | connection.entry}}
    files = {
        path: (tomlkit if path.endswith(".toml") else json).dumps(config),
        f"{adapter.skills.folders[0]}/report/SKILL.md": (source / "report/SKILL.md").read_text(),
        "outputs/report.txt": "",
    }
    script = json.loads((source / "script.json").read_text())
    with tempfile.TemporaryDirectory(dir=source) as root, open_lab(harness, Path(root)) as lab:
        write(lab.project, files)
        with lab.network.serve(server, cwd=root, env={}):
            lab.network.run([sys.executable, "-I", "-c", AWAIT_SERVER], cwd=root, env={}, timeout=30)
            started = time.perf_counter()
            lab.ask(*PROMPTS[harness], script=script, env={TOKEN_VARIABLE: "any"})
            seconds = time.perf_counter() - started
        assert (lab.project / "outputs/report.txt").read_text(), "the harness did not write its report"
    return seconds


if __name__ == "__main__":
    if len(sys.argv) == 2:
        print(json.dumps([str(SETUPS[sys.argv[1]]("", "").program[0]), str(MODULES), str(PREFIX / "node")]))
    else:
        print(seconds_of_one_run(sys.argv[1], Path(sys.argv[2]), sys.argv[3:]))
