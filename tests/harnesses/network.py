"""A network namespace with only loopback, for a test's harness, model and servers to share."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from attrs import frozen

# Its own process namespace too: when the keeper ends, so does everything that was started inside.
UNSHARE = ["unshare", "--user", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
KEEPER = """
import fcntl, signal, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
print("up", flush=True)
sys.stdin.read()
"""


class NoNamespaceError(Exception):
    pass


@frozen
class Network:
    keeper: int

    def command(self, argv, cwd):
        """`argv` as a command that runs inside. It gets only the `env` that it is started with."""
        spaces = f"/proc/{self.keeper}/ns"
        joins = [f"--user={spaces}/user", f"--net={spaces}/net", f"--mount={spaces}/mnt"]
        joins += [f"--pid={spaces}/pid_for_children", "--preserve-credentials"]
        return ["/usr/bin/nsenter", *joins, "--", "/usr/bin/env", f"--chdir={cwd}", *map(str, argv)]

    def run(self, argv, *, cwd, env, timeout=90):
        return subprocess.run(
            self.command(argv, cwd),
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )

    @contextmanager
    def serve(self, argv, *, cwd, env):
        """Run a server for the length of the block. Read its `.stdout` to learn that it is ready."""
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with subprocess.Popen(self.command(argv, cwd), env=env, text=True, **pipes) as server:
            try:
                yield server
            finally:
                # End the server rather than nsenter, its parent, which is then still there to reap it.
                with suppress(FileNotFoundError, ProcessLookupError):
                    for child in Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split():
                        os.kill(int(child), signal.SIGKILL)


@contextmanager
def private_network():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    try:
        keeper = subprocess.Popen([*UNSHARE, sys.executable, "-I", "-c", KEEPER], text=True, **pipes)
    except FileNotFoundError:
        raise NoNamespaceError("unshare is not installed") from None
    with keeper:
        if keeper.stdout.readline() != "up\n":
            raise NoNamespaceError(keeper.stderr.read().strip())
        yield Network(keeper.pid)
