"""Starting a handler's sealed process in its language, and saying why it ended."""

import codecs
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib import resources
from pathlib import Path

import attrs
import trio

from actors.handlers.contract import Handler, failure
from actors.sandbox import Child, Seal, open_sealed
from store.errors import Code, HubError

_MIB = 2**20
_V8_RESERVED_BYTES = 512 * _MIB  # for compiled code: mapped writable at start-up, and hardly touched
# A runner talks to the hub on descriptors 3 and 4, so a handler's own input and output lead nowhere.
_ON_PRIVATE_PIPES = ("sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh")


@attrs.frozen
class Limits:
    hidden: Sequence[Path]
    seconds: float
    memory_bytes: int

    def overrun(self) -> HubError:
        return failure(f"gave no verdict within {self.seconds:g} s")


@attrs.define
class Process:
    child: Child
    _limits: Limits
    _stderr_tail: bytes = b""
    _stderr_ended: trio.Event = attrs.field(factory=trio.Event)

    async def send(self, data: bytes) -> None:
        with suppress(trio.BrokenResourceError):  # it has ended or needs no more, which its output will show
            await self.child.stdin.send_all(data)

    async def drain_stderr(self) -> None:
        async for chunk in self.child.stderr:
            self._stderr_tail = (self._stderr_tail + chunk)[-4096:]
        self._stderr_ended.set()

    async def cause_of_death(self) -> HubError:
        status = await self.child.wait()
        await self._stderr_ended.wait()
        if status > 128:  # how bubblewrap reports a signal
            limit = self._limits.memory_bytes // _MIB
            return failure(f"crashed with signal {status - 128}, perhaps at its memory limit of {limit} MiB")
        last_line = self._stderr_tail.decode(errors="replace").strip().rpartition("\n")[2]
        return failure(f"exited with status {status}: {last_line or 'it gave no reason'}")


@asynccontextmanager
async def open_process(handler: Handler, limits: Limits) -> AsyncIterator[Process]:
    """The caller runs `drain_stderr` for as long as it uses the process."""
    launch = {"shell": _shell, "python": _python, "ts": _deno}[handler.language]
    command, seal = launch(handler.source, Seal(limits.memory_bytes, limits.hidden))
    async with AsyncExitStack() as running:
        try:
            child = await running.enter_async_context(open_sealed(command, seal))
        except OSError as error:
            raise HubError(
                Code.SANDBOX_UNAVAILABLE, f"A hook's handler could not be started: {error}."
            ) from None
        yield Process(child, limits)


def _shell(source: bytes, seal: Seal) -> tuple[list[str], Seal]:
    script = source.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")  # sh takes both for part of a word
    return ["sh", "/handler.sh"], attrs.evolve(seal, files={"/handler.sh": script})


def _python(source: bytes, seal: Seal) -> tuple[list[str], Seal]:
    python = Path(sys.executable).resolve()  # out of any virtual environment
    libraries = [python.parents[1] / name for name in sorted({"lib", sys.platlibdir})]
    files = {"/handler.py": source, "/runner.py": _runner("runner.py")}
    command = [*_ON_PRIVATE_PIPES, str(python), "-I", "-S", "-B", "/runner.py"]
    return command, attrs.evolve(seal, runtime=[python, *libraries], files=files)


def _deno(source: bytes, seal: Seal) -> tuple[list[str], Seal]:
    try:
        from deno import find_deno_bin  # type: ignore[import-untyped,unused-ignore]

        deno = Path(find_deno_bin()).resolve()
    except (ImportError, FileNotFoundError):
        message = "TypeScript handlers need Deno. Install the hub with its `ts` extra: circle-hub[ts]."
        raise HubError(Code.SANDBOX_UNAVAILABLE, message) from None
    command = [*_ON_PRIVATE_PIPES, str(deno), "run", "--quiet", "--no-prompt", "--no-config", "--no-remote"]
    command += ["--no-npm", "--allow-read=/handler.ts"]
    command += [f"--v8-flags=--max-old-space-size={seal.memory_bytes // _MIB}", "/runner.js"]
    return command, attrs.evolve(
        seal,
        memory_bytes=seal.memory_bytes + _V8_RESERVED_BYTES,
        reserves_addresses=True,
        runtime=[deno],
        files={"/handler.ts": source, "/runner.js": _runner("runner.js")},
        # Deno opens only those inherited descriptors that it is told of.
        environment={"DENO_EXTRA_STDIO_FDS": "3,4", "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"},
    )


def _runner(name: str) -> bytes:
    return resources.files("actors.handlers").joinpath(name).read_bytes()
