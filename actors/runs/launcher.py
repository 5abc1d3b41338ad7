"""Runs inside a run's sandbox, and then becomes the harness. It imports little, so as to start quickly.

It hands the worker a listening socket for each port, and the workspace. So nothing of the host is
bound into the sandbox, no forwarder runs there, and what the run writes needs no cleaning up.
"""

# ruff: noqa: PTH103, PTH120, PTH123 - pathlib is slow to import

import _socket
import marshal
import os
import sys


def main() -> None:
    control, ports, workspace, outputs, files, command, environment = marshal.loads(sys.stdin.buffer.read())
    for folder in (f"{workspace}/{outputs}", environment["HOME"], environment["TMPDIR"]):
        os.makedirs(folder)
    for path, data, executable in files:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o755 if executable else 0o644), "wb") as file:
            file.write(data)
    handed = [os.open(workspace, os.O_RDONLY)]
    for port in ports:
        listener = _socket.socket()
        listener.bind(("127.0.0.1", port))
        listener.listen()
        handed.append(listener.detach())
    channel = _socket.socket(fileno=control)
    rights = b"".join(descriptor.to_bytes(4, sys.byteorder) for descriptor in handed)
    channel.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)])
    channel.close()
    os.chdir(workspace)
    os.execve(command[0], command, environment)


if __name__ == "__main__":
    main()
