"""One real CLI with an empty environment, a throw-away home and a scripted model, and only loopback."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from attrs import frozen

from tests.harnesses import model
from tests.harnesses.clis import PREFIX, SETUPS, Setup
from tests.harnesses.network import Network, NoNamespaceError, private_network
from tests.hub.harness.folders import write
from tests.upstreams import wait_until


def call(tool, **arguments):
    """A turn of the model's script."""
    return {"tool": tool, "arguments": arguments}


@frozen
class Run:
    output: str
    requests: list  # what the harness sent to the model, in order

    @property
    def seen(self):
        """All that the model was shown."""
        return json.dumps(self.requests, ensure_ascii=False)

    def tools(self, index):
        return {name for _, name in model.offered_tools(self.requests[index])}


@frozen
class Lab:
    """Start other servers, such as a hub, with `network.serve`, and their clients with `network.run`."""

    root: Path
    network: Network
    setup: Setup

    @property
    def home(self):
        return self.root / "home"

    @property
    def project(self):
        return self.root / "project"

    def ask(self, *arguments, script=(), env=None):
        """Run the harness headless. `arguments` are its prompt, and any options of this run.

        A function in the script is what happens elsewhere before the model's next turn.
        """
        turns = [model.PAUSE if callable(turn) else turn for turn in script]
        write(self.root, {"script.json": json.dumps(turns), "requests.jsonl": ""})
        base = {
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "PATH": f"{PREFIX}/node/bin:/usr/bin:/bin",
        }
        argv = [*self.setup.program, *self.setup.headless, *arguments]
        with ThreadPoolExecutor() as pool:
            running = pool.submit(
                self.network.run, argv, cwd=self.project, env=base | self.setup.env | (env or {})
            )
            self._between_turns(filter(callable, script), running)
        done = running.result()
        assert done.returncode == 0, done.stdout + done.stderr
        requests = (self.root / "requests.jsonl").read_text().splitlines()
        return Run(done.stdout + done.stderr, list(map(json.loads, requests)))

    def _between_turns(self, steps, running):
        paused = self.root / "paused"
        for step in steps:
            wait_until(lambda: paused.exists() or running.done())
            if running.done():
                return
            try:
                step()
            except BaseException:
                write(self.root, {"script.json": "[]"})  # or the harness would wait at the next pause
                raise
            finally:
                paused.unlink()


@contextmanager
def open_network():
    if not (PREFIX / "installed").exists():
        unavailable("the harness CLIs are not installed; run .ci/harnesses")
    with ExitStack() as stack:
        try:
            network = stack.enter_context(private_network())
        except NoNamespaceError as error:
            unavailable(f"no network namespace can be made here: {error}")
        yield network


@contextmanager
def open_lab(harness, root, network=None):
    for name in ("home", "project", "tmp"):
        (root / name).mkdir(parents=True)
    with ExitStack() as stack:
        network = network or stack.enter_context(open_network())
        server = stack.enter_context(
            network.serve([sys.executable, "-I", model.__file__, root], cwd=root, env={})
        )
        setup = SETUPS[harness](f"http://127.0.0.1:{int(server.stdout.readline())}", root / "project")
        write(root / "home", setup.home_files)
        yield Lab(root, network, setup)


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
