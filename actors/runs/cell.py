"""A run's sandbox: a home and a workspace in memory, and a network with nothing in it but the worker's ports."""

import marshal
import os
import socket
import stat
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

import trio
from attrs import field, frozen

from actors import sandbox
from actors.sandbox import Child, Seal
from store.errors import Code, HubError

HOME = "/tmp/home"
WORKSPACE = "/tmp/work"
OUTPUTS = "outputs"  # a folder of the workspace
MAX_OUTPUTS = 200

_PYTHON = os.path.realpath(sys.executable)
_LAUNCHER = Path(__file__).with_name("launcher.py")
_SYSTEM_FILES = {
    "/etc/passwd": f"run:x:65534:65534::{HOME}:/bin/bash\n".encode(),
    "/etc/hosts": b"127.0.0.1 localhost sandbox\n",
}


@frozen
class Room:
    """What the cell sees of the host, and how much it may take."""

    runtime: Sequence[Path]
    hidden: Sequence[Path]
    memory_bytes: int
    disk_bytes: int


@frozen
class Program:
    command: Sequence[str]
    environment: Mapping[str, str] = field(factory=dict, repr=False)
    files: Sequence[tuple[str, bytes, bool]] = ()  # a path, its content, and whether it is executable
    ports: Sequence[int] = ()


@frozen
class Cell:
    child: Child
    listeners: Sequence[trio.SocketListener]  # one for each of the program's ports
    workspace: int  # the folder's descriptor, which outlasts the sandbox

    async def interrupt(self, grace_seconds: float) -> None:
        """Close all that feeds the program, and give it a moment to end by itself. Leaving the cell kills it."""
        with trio.move_on_after(grace_seconds, shield=True):
            for listener in self.listeners:
                await listener.aclose()
            await self.child.wait()


@asynccontextmanager
async def open_cell(program: Program, room: Room) -> AsyncIterator[Cell]:
    with ExitStack() as held:
        ours, theirs = map(held.enter_context, socket.socketpair())
        launch = [_PYTHON, "-I", "-S", "/launcher.py"]
        async with sandbox.open_sealed(launch, _seal(room), [theirs.fileno()]) as child:
            plan = _plan(program, room, theirs.fileno())
            theirs.close()
            with suppress(trio.BrokenResourceError):  # what it printed says why
                await child.stdin.send_all(plan)
            child.stdin.close()
            await trio.lowlevel.wait_readable(ours)
            _, handed, *_ = socket.recv_fds(ours, 1, 1 + len(program.ports), socket.MSG_CMSG_CLOEXEC)
            if not handed:
                cause = await sandbox.last_words(child.stderr)
                raise HubError(Code.SANDBOX_UNAVAILABLE, f"The run's sandbox did not start: {cause}")
            held.callback(os.close, handed[0])
            sockets = [held.enter_context(trio.socket.socket(fileno=each)) for each in handed[1:]]
            yield Cell(child, [trio.SocketListener(each) for each in sockets], handed[0])


def read_outputs(workspace: int, max_bytes: int) -> dict[str, bytes]:
    """The folder is looked up only now, since a run may have removed it and made it anew."""
    try:
        folder = os.open(OUTPUTS, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=workspace)
    except OSError:
        raise _refused(OUTPUTS, "is no longer a folder that can be read") from None
    try:
        return _files_below(folder, max_bytes)
    finally:
        os.close(folder)


def _files_below(folder: int, max_bytes: int) -> dict[str, bytes]:
    """No link is followed: it would be resolved on the host."""
    found: dict[str, bytes] = {}
    room = max_bytes

    def refuse(error: OSError) -> None:
        raise _refused(str(error.filename), "cannot be read")

    for parent, folders, files, descriptor in os.fwalk(dir_fd=folder, onerror=refuse):
        for name in (*folders, *files):
            path = str(Path(parent, name))
            mode = os.lstat(name, dir_fd=descriptor).st_mode
            if not path.isprintable() or len(path) > 200:
                raise _refused(path, "needs a printable name of at most 200 characters")
            if stat.S_ISDIR(mode):
                continue
            if not stat.S_ISREG(mode):
                raise _refused(path, "is a link or a special file")
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with os.fdopen(os.open(name, flags, dir_fd=descriptor), "rb") as file:
                found[path] = file.read(room + 1)
            room -= len(found[path])
            if room < 0 or len(found) > MAX_OUTPUTS:
                message = f"A run may leave {MAX_OUTPUTS} outputs, of {max_bytes:,} bytes in all."
                raise HubError(Code.RESULT_TOO_LARGE, message, limitBytes=max_bytes)
    return found


def _refused(path: str, cause: str) -> HubError:
    return HubError(Code.RUNTIME_FAILED, f"The output {path[:200]!r} {cause}. Nothing is delivered.")


def _seal(room: Room) -> Seal:
    return Seal(
        memory_bytes=room.memory_bytes,
        hidden=room.hidden,
        runtime=[Path(sys.base_prefix).resolve(), *room.runtime],
        files={"/launcher.py": _LAUNCHER.read_bytes(), **_SYSTEM_FILES},
        processes=1024,
        open_files=1024,
        tmp_bytes=room.disk_bytes,
        reserves_addresses=True,
    )


def _plan(program: Program, room: Room, control: int) -> bytes:
    """It goes through a pipe, since any user of the host can read a command line."""
    path = ":".join([*(f"{folder}/bin" for folder in room.runtime), "/usr/bin", "/bin"])
    environment = {"PATH": path, "HOME": HOME, "TMPDIR": "/tmp/scratch", "LANG": "C.UTF-8", "PWD": WORKSPACE}
    environment |= program.environment
    return marshal.dumps(
        (control, [*program.ports], WORKSPACE, OUTPUTS, [*program.files], [*program.command], environment)
    )
