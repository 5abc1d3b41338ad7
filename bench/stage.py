"""The place where a scenario runs: its options, a scratch folder, and servers that end with it."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import attrs
import click
import httpx2

PROGRAMS = Path(__file__).with_name("programs")
START_SECONDS = 120


class BenchError(click.ClickException):
    """A reason why no honest figure can be given."""


@attrs.frozen
class Options:
    contenders: tuple[str, ...]
    seconds: int
    rounds: int
    cache: Path
    minutes: float = 20


@attrs.frozen
class Server:
    url: str
    process: subprocess.Popen[bytes]

    def resident_megabytes(self) -> float:
        """Of the main process alone: adding forked helpers would count the pages that they share again."""
        return int(output_of(["ps", "-o", "rss=", "-p", str(self.process.pid)])) * 1024 / 1e6

    def peak_megabytes(self) -> float:
        """The kernel's own high-water mark since this was last asked, which no sampling can miss."""
        process = Path(f"/proc/{self.process.pid}")
        if not process.exists():
            raise BenchError("This scenario reads the peak of memory from /proc, so it needs Linux.")
        peak = int((process / "status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
        (process / "clear_refs").write_text("5")
        return peak

    def kill(self) -> None:
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


@attrs.frozen
class Stage:
    options: Options
    folder: Path
    _http: httpx2.Client
    _cleanup: ExitStack

    def scratch(self, name: str) -> Path:
        """A new, empty folder."""
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self.folder))

    def start(
        self, name: str, command: Sequence[str | Path], port: int, env: Mapping[str, str] | None = None
    ) -> Server:
        """Run a server, free of the user's own settings, until the scenario ends. Waits until it listens."""
        home = self.scratch(name)
        log = home / "server.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [tool(command[0]), *command[1:]],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=home,
                env={"PATH": os.environ["PATH"], "HOME": str(home), "DO_NOT_TRACK": "1", **(env or {})},
                start_new_session=True,
            )
        server = Server(f"http://127.0.0.1:{port}", process)
        self._cleanup.callback(server.kill)
        deadline = time.monotonic() + START_SECONDS
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise BenchError(f"{name} did not start: {_last_words(log.read_text(errors='replace'))}")
            time.sleep(0.02)
        return server

    def request(
        self, method: str, url: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> httpx2.Response:
        """One request that must succeed, for setting up and checking."""
        try:
            reply = self._http.request(method, url, json=body, headers=headers)
        except httpx2.TransportError as error:
            raise BenchError(f"{method} {url} failed: {error!r}") from None
        if reply.is_error:
            raise BenchError(f"{method} {url} answered {reply.status_code}: {reply.text[:300]!r}")
        return reply


@contextmanager
def open_stage(options: Options) -> Iterator[Stage]:
    # Not the system's temporary folder: that is often in memory, where a durable commit costs nothing.
    options.cache.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="run-", dir=options.cache))
        http = cleanup.enter_context(httpx2.Client(trust_env=False, timeout=60))
        yield Stage(options, Path(folder), http, cleanup)


def tool(name: str | Path) -> str:
    if path := shutil.which(name):
        return path
    raise BenchError(f"The benchmark needs {name}, which is not on PATH. Install it and try again.")


def output_of(
    command: Sequence[str | Path],
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    typed: str = "",
) -> str:
    done = subprocess.run(
        [tool(command[0]), *command[1:]], env=env, cwd=cwd, input=typed, capture_output=True, errors="replace"
    )
    if done.returncode:
        raise BenchError(f"{command[0]} failed: {_last_words(done.stderr or done.stdout)}")
    return done.stdout


def free_port() -> int:
    """Left in TIME_WAIT, so that the system gives it to nobody else while a server starts on it."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return int(listener.getsockname()[1])


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _last_words(text: str) -> str:
    return " ".join(text.split()[-60:]) or "it printed nothing"
