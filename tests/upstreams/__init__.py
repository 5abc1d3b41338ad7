"""Real MCP servers for tests. `scripted.py` lists its tools and options; `official.py` uses the SDK.

    with Upstream(tmp_path / "up") as upstream:
        profiles.write("files", upstream.stdio())      # {"command": [...]}; or, already listening:
        profiles.write("files", upstream.http("--stateful", "--bearer", "a-long-secret"))  # {"url": ...}
        ...                                            # call slow_write
        await until(lambda: upstream.effects)          # without trio: wait_until(...)
        upstream.release()

A child reads its secret from UPSTREAM_SECRET, so add `"credential_env": "UPSTREAM_SECRET"` to its profile.
Keep the folder outside the hub's data folder, which a child cannot see.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import trio

from tests.upstreams.scripted import TOOLS, tool

__all__ = ["TOOLS", "Upstream", "tool", "until", "wait_until"]

HERE = Path(__file__).parent
PATIENCE = 30


class Upstream:
    def __init__(self, folder):
        self.folder = Path(folder)
        for name in ("gates", "sessions"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        self.port = 0
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stdio(self, *options):
        """The settings of a profile that runs the scripted server."""
        return {"command": [sys.executable, "-S", str(HERE / "scripted.py"), str(self.folder), *options]}

    def http(self, *options):
        """Start the scripted server, on its former port after a `stop`, and give a profile's settings."""
        command = self.stdio("--http", str(self.port), *options)["command"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.port = int(self._process.stdout.readline())
        return {"url": f"http://127.0.0.1:{self.port}/mcp"}

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    @property
    def effects(self):
        """The value of each write that ran, in order."""
        return self._lines("effects")

    @property
    def requests(self):
        """The method, id and name of each message received."""
        return self._lines("requests")

    def count(self, method):
        return sum(request["method"] == method for request in self.requests)

    def release(self, gate="gate"):
        (self.folder / "gates" / gate).touch()

    def set_tools(self, tools):
        draft = self.folder / "tools.draft"
        draft.write_text(json.dumps(tools))
        draft.replace(self.folder / "tools.json")

    @property
    def sessions(self):
        return list((self.folder / "sessions").iterdir())

    def forget_sessions(self):
        for session in self.sessions:
            session.unlink()

    def _lines(self, name):
        path = self.folder / name
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


async def until(condition):
    """Wait for something that another process does."""
    with trio.fail_after(PATIENCE):
        while not condition():  # noqa: ASYNC110 - there is no event across processes
            await trio.sleep(0.005)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
