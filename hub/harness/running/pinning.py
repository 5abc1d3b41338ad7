"""Which harness a runner's executable really is."""

import re
from pathlib import Path

import trio

from actors import sandbox
from actors.runs import cell
from actors.runs.cell import Program, Room
from hub.harness.adapters import headless_for
from hub.harness.running import programs
from hub.settings import Settings
from store.errors import Code, HubError
from store.folder import DataFolder
from store.runs.runners import Runner

_VERSION_SECONDS = 60


class Pins:
    """Harnesses are hundreds of megabytes, so one is measured again only when one of its files has changed."""

    def __init__(self) -> None:
        self._checked: dict[Runner, tuple[list[str], int]] = {}  # the paths that matter, and their stamp
        self._checking = trio.Lock()

    async def require(self, runner: Runner, room: Room) -> None:
        try:
            await self._require(runner, room)
        except OSError as error:
            raise _mismatch(runner, f"cannot be read ({error.strerror})") from None

    async def _require(self, runner: Runner, room: Room) -> None:
        if await self._is_unchanged(runner):
            return
        async with self._checking:
            if await self._is_unchanged(runner):
                return
            paths = await trio.to_thread.run_sync(programs.watched, runner.executable)
            stamp = await trio.to_thread.run_sync(programs.stamp, paths)
            if await digest_of(runner.executable) != runner.sha256:
                raise _mismatch(runner, "or a package that it loads has other bytes than were pinned")
            if (version := await version_of(runner.harness, runner.executable, room)) != runner.version:
                raise _mismatch(runner, f"says that it is {version}")
            self._checked[runner] = paths, stamp

    async def _is_unchanged(self, runner: Runner) -> bool:
        if runner not in self._checked:
            return False
        paths, stamp = self._checked[runner]
        return await trio.to_thread.run_sync(programs.stamp, paths) == stamp


def room_for(executable: str, runtime: tuple[str, ...], folder: DataFolder, settings: Settings) -> Room:
    visible = [*map(Path, runtime), Path(executable)]
    return Room(visible, [folder.path], settings.max_run_memory_bytes, settings.max_run_disk_bytes)


async def digest_of(executable: str) -> str:
    return await trio.to_thread.run_sync(programs.digest, executable)


async def version_of(harness: str, executable: str, room: Room) -> str:
    """Asked in the sandbox, which also shows that it can start there."""
    said = "it did not answer"
    with trio.move_on_after(_VERSION_SECONDS):
        program = Program([executable, "--version"], headless_for(harness).environment)
        async with cell.open_cell(program, room) as running:
            said = await sandbox.last_words(running.child.stdout)
            if found := re.search(r"\d+\.\d+[\w.+-]{0,60}", said):
                return found[0]
            said = await sandbox.last_words(running.child.stderr) or said
    message = (
        f"In the sandbox, `{Path(executable).name} --version` gave no version: {said}. Check its runtime."
    )
    raise HubError(Code.RUNTIME_VERSION_MISMATCH, message)


def _mismatch(runner: Runner, cause: str) -> HubError:
    message = (
        f"The runner pins {runner.harness} {runner.version}, but its executable {cause}. Nothing was run. "
        "The host's operator pins it anew with `hub runner add --replace`."
    )
    return HubError(Code.RUNTIME_VERSION_MISMATCH, message)
