"""The programs that .ci/mcp-peers installs."""

import os
import sys
from pathlib import Path

import pytest
import trio

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "circle-hub"
NODE = Path(os.environ.get("HUB_TEST_HARNESSES") or _CACHE / "harnesses") / "node/bin/node"
PEERS = Path(os.environ.get("HUB_TEST_MCP_PEERS") or _CACHE / "mcp-peers")
EVERYTHING = {"command": [sys.executable, "-S", str(Path(__file__).with_name("everything.py"))]}

needs_peers = pytest.mark.skipif(
    not (NODE.exists() and (PEERS / "installed").exists()) and os.environ.get("CI") != "true",
    reason="The TypeScript SDK and the conformance suite are absent. Run .ci/mcp-peers.",
)


async def node(*arguments, folder, **environment):
    return await trio.run_process(
        [NODE, *arguments],
        cwd=folder,
        env={"HOME": str(folder), "NODE_PATH": str(PEERS / "node_modules"), **environment},
        capture_stdout=True,
        capture_stderr=True,
        check=False,
    )
