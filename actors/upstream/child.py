"""A provider's child process: what it is given, what it prints, and how it ends."""

import os
import signal
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import structlog
import trio

from actors import sandbox
from actors.executor import Target
from actors.upstream.framing import Overlong
from actors.upstream.masking import mask_json

GRACE_SECONDS = 1.0  # after its stdin is closed, and again after SIGTERM
_LOGGED_LINES_A_SECOND = 100
LONGEST_LOGGED_LINE = 16 * 1024

# What a program needs to be found, to read text and to reach the network from this host.
_INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
)

# Leaves a watcher in the process group, reading a pipe that only the hub can write to. However the hub
# ends, the pipe closes and the watcher kills the group.
_WITH_LIFELINE = (
    """( (trap '' TERM; read _ <"/dev/fd/$1"; kill -KILL 0) >/dev/null 2>&1 & ); shift; exec "$@" """
)


@asynccontextmanager
async def start(target: Target, hidden: Sequence[Path]) -> AsyncIterator[sandbox.Child]:
    """Run the profile's command, or raise OSError. Leaving the block ends it and its descendants."""
    profile = target.profile
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | dict(profile.env)
    if profile.credential_env and target.secret is not None:
        env[profile.credential_env] = target.secret
    watched, held = os.pipe()
    try:
        command = [
            "/bin/sh",
            "-c",
            _WITH_LIFELINE,
            "sh",
            str(watched),
            *sandbox.hiding(profile.command, hidden),
        ]
        # Not the hub's own working folder: the approved command must not depend on where the hub was started.
        cwd = Path(profile.cwd or "/")
        async with sandbox.open_child(command, env=env, cwd=cwd, pass_fds=[watched]) as child:
            try:
                yield child
            finally:
                await _ask_to_exit(child)
    finally:
        os.close(watched)
        os.close(held)


async def _ask_to_exit(child: sandbox.Child) -> None:
    child.stdin.close()
    with trio.move_on_after(2 * GRACE_SECONDS, shield=True):
        with trio.move_on_after(GRACE_SECONDS):
            await child.wait()
        child.send_signal(signal.SIGTERM)
        await child.wait()


class Output:
    """Logs what a child prints besides MCP, without its secret, and not so fast that it fills the disk."""

    def __init__(self, target: Target, stream: str) -> None:
        self._log = structlog.get_logger().bind(provider=target.provider_id, stream=stream)
        self._secrets = [target.secret, *(target.secret or "").splitlines()]
        self._last = b""
        self._second = self._lines = 0

    @property
    def last_line(self) -> str:
        line: str = mask_json(self._last.decode(errors="replace").strip(), self._secrets)
        return line

    def take(self, line: bytes | Overlong) -> None:
        if isinstance(line, Overlong) or len(line) > LONGEST_LOGGED_LINE:
            line = b"(a very long line)"  # a part of it could hold a part of the secret
        if not line.strip():
            return
        self._last, second = line, int(trio.current_time())
        self._second, self._lines = second, self._lines + 1 if second == self._second else 1
        if self._lines <= _LOGGED_LINES_A_SECOND:
            self._log.info("provider output", line=self.last_line)
        elif self._lines == _LOGGED_LINES_A_SECOND + 1:
            self._log.warning("provider output is too fast to log; skipping some")
