"""Child processes under bubblewrap: hiding folders from an upstream server, or sealing a hook's handler or a run in.

Start them with `open_child` or `open_sealed`. Linux kills a sandbox when the *thread* that started it ends,
and trio's own process functions start children from worker threads that end after a few idle seconds.
"""

import functools
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import IO

import attrs
import trio
from trio.lowlevel import FdStream

from store.errors import Code, HubError

_SYSTEM = [
    *(Path(root, name) for root in ("/", "/usr") for name in ("bin", "lib", "lib64")),
    *map(Path, ("/usr/libexec", "/usr/share", "/etc/alternatives", "/etc/ld.so.cache")),
]
_NOBODY = 65534


@attrs.frozen
class Child:
    """A running process and its pipes."""

    _process: subprocess.Popen[bytes]
    stdin: FdStream
    stdout: FdStream
    stderr: FdStream

    @property
    def pid(self) -> int:
        return self._process.pid

    async def wait(self) -> int:
        # A limiter of its own, so that long waits cannot use up the threads that others need.
        return await trio.to_thread.run_sync(
            self._process.wait, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1)
        )

    def send_signal(self, number: signal.Signals) -> None:
        """Signal the child's process group. Under bubblewrap a fatal signal ends all descendants at once."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, number)


@attrs.frozen
class Seal:
    """All that a sealed process gets besides the system's programs and libraries, and its limits."""

    memory_bytes: int  # for each process
    hidden: Sequence[Path] = ()  # kept out even where they lie inside the runtime
    runtime: Sequence[Path] = ()  # host files and folders, read-only
    files: Mapping[str, bytes] = attrs.field(factory=dict)  # contents by path, read-only
    environment: Mapping[str, str] = attrs.field(factory=dict)
    processes: int = 32  # threads count too
    open_files: int = 64
    tmp_bytes: int = 64 * 2**20
    reserves_addresses: bool = False  # V8 reserves terabytes, so only what it can write to is counted


@asynccontextmanager
async def open_child(
    command: Sequence[str], *, env: Mapping[str, str], cwd: Path | None = None, pass_fds: Sequence[int] = ()
) -> AsyncIterator[Child]:
    """Start a process from the trio thread, or raise OSError. Leaving the block kills and reaps it."""
    process = subprocess.Popen(  # noqa: ASYNC220 - see the module's docstring; it takes about a millisecond
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=env,
        cwd=cwd,
        pass_fds=pass_fds,
        start_new_session=True,  # away from the hub's terminal, and in a group that can be killed as one
    )
    child = Child(process, *map(_stream, (process.stdin, process.stdout, process.stderr)))
    try:
        yield child
    finally:
        child.send_signal(signal.SIGKILL)
        for pipe in (child.stdin, child.stdout, child.stderr):
            pipe.close()
        with trio.CancelScope(shield=True):
            await child.wait()


async def last_words(stream: trio.abc.ReceiveStream) -> str:
    tail = b""
    async for chunk in stream:
        tail = (tail + chunk)[-500:]
    return " ".join(tail.decode(errors="replace").split())


@functools.cache
def available() -> bool:
    """Whether `hiding` hides anything here. Containers often have bubblewrap but forbid its namespaces."""
    return _bubblewrap() is not None and _failure(_hiding(["true"], ())) is None


def hiding(command: Sequence[str], hidden: Sequence[Path]) -> list[str]:
    """Wrap a command so that it sees the host and its network, but not `hidden` nor other processes.

    It dies with the hub, and so do its descendants. Without a usable bubblewrap the command is unchanged.
    """
    return _hiding(command, hidden) if available() else list(command)


def require_sealing() -> None:
    """Raise SANDBOX_UNAVAILABLE, with the cause, unless `open_sealed` works here."""
    if cause := _sealing_failure():
        raise HubError(
            Code.SANDBOX_UNAVAILABLE,
            f"Hook handlers and skills cannot run on this host: {cause}. They need Linux with bubblewrap, "
            "util-linux and user namespaces; restart the hub once it has them.",
        )


@asynccontextmanager
async def open_sealed(
    command: Sequence[str], seal: Seal, pass_fds: Sequence[int] = ()
) -> AsyncIterator[Child]:
    """Start a process with no network, and none of the host's environment or files beyond the runtime."""
    require_sealing()
    async with AsyncExitStack() as running:
        with ExitStack() as opened:
            files = {
                path: opened.enter_context(_unnamed_file(data)).fileno() for path, data in seal.files.items()
            }
            starting = open_child(
                _sealed(command, seal, files), env={}, pass_fds=[*files.values(), *pass_fds]
            )
            child = await running.enter_async_context(starting)
        yield child


def _hiding(command: Sequence[str], hidden: Sequence[Path]) -> list[str]:
    # Root goes on reaching other users' files, but loses the power to unmount what covers a folder.
    kept = ["--cap-add", "CAP_DAC_OVERRIDE"] if os.getuid() == 0 else []
    return [
        *(str(_bubblewrap()), "--die-with-parent", "--unshare-pid", "--cap-drop", "ALL", *kept),
        *("--bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
        *_covers(Path("/"), hidden),
        *("--", *command),
    ]


def _sealed(command: Sequence[str], seal: Seal, files: Mapping[str, int]) -> list[str]:
    words = [str(_bubblewrap()), "--die-with-parent", "--cap-drop", "ALL"]
    words += [f"--unshare-{kind}" for kind in ("pid", "net", "ipc", "uts", "cgroup-try")]
    words += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    words += ["--perms", "1777", "--size", str(seal.tmp_bytes), "--tmpfs", "/tmp", "--chdir", "/tmp"]
    visible = [path for path in (*_SYSTEM, *seal.runtime) if path.exists()]
    for path in visible:
        words += ["--perms", "0755", "--dir", str(path.parent), "--ro-bind", str(path), str(path)]
    for path in visible:
        words += _covers(path, seal.hidden)
    for name, descriptor in files.items():
        words += ["--perms", "0444", "--ro-bind-data", str(descriptor), name]
    words += ["--remount-ro", "/dev", "--remount-ro", "/"]
    for name, value in {
        "PATH": "/usr/bin:/bin",
        "HOME": "/tmp",
        "LANG": "C.UTF-8",
        **seal.environment,
    }.items():
        words += ["--setenv", name, value]
    if os.getuid() == 0:  # the kernel exempts root from the limit on processes
        words += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        words += ["setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]
    memory = "data" if seal.reserves_addresses else "as"
    return [
        *words,
        # A user namespace that maps nobody counts its own processes, and can create no further namespace.
        *("unshare", "--user"),
        *("prlimit", f"--{memory}={seal.memory_bytes}", f"--nproc={seal.processes}"),
        *(f"--fsize={seal.tmp_bytes}", f"--nofile={seal.open_files}", "--core=0"),
        *("--", *command),
    ]


def _covers(visible: Path, hidden: Sequence[Path]) -> list[str]:
    """Options that lay an empty folder over each hidden one that shows through `visible`."""
    source = visible.resolve()
    words = []
    for folder in sorted({path.resolve() for path in hidden}, reverse=True):  # inner folders first
        if folder.is_relative_to(source) and folder.is_dir():
            shown = str(visible / folder.relative_to(source))
            words += ["--tmpfs", shown, "--remount-ro", shown]
    return words


@functools.cache
def _bubblewrap() -> str | None:
    return shutil.which("bwrap")


@functools.cache
def _sealing_failure() -> str | None:
    if _bubblewrap() is None:
        return "bubblewrap (bwrap) is not installed"
    return _failure(_sealed(["true"], Seal(memory_bytes=64 * 2**20), {}))


def _failure(command: Sequence[str]) -> str | None:
    try:
        trial = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap did not run ({type(error).__name__})"
    if trial.returncode == 0:
        return None
    return " ".join(trial.stderr.decode(errors="replace").split()) or f"exit status {trial.returncode}"


def _stream(pipe: IO[bytes] | None) -> FdStream:
    assert pipe is not None
    with pipe:
        return FdStream(os.dup(pipe.fileno()))


def _unnamed_file(data: bytes) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115 - some builds of Python lack `os.memfd_create`
    file.write(data)
    file.seek(0)
    return file
