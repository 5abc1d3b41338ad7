"""Reading and changing files below one folder, without ever following a link out of it.

Paths are strings here: pathlib's overhead would be most of the time that an install takes.
"""
# ruff: noqa: PTH101, PTH102, PTH105, PTH106, PTH108, PTH113, PTH114, PTH116, PTH123

import fcntl
import os
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from attrs import Factory, define

from hub.harness.items import File, invalid
from hub.harness.paths import check_path, join, parents

STAGING = ".hub-staging"
SYNC_THREADS = 16  # a file system commits concurrent fsyncs together

_CLUTTER = frozenset(
    {".git", ".hg", ".svn", "node_modules", ".venv", "__pycache__", ".DS_Store", "Thumbs.db", "__MACOSX"}
)


@define
class Folder:
    root: str
    _resolved: dict[str, str] = Factory(lambda: {"": ""})

    def resolve(self, path: str) -> str:
        """Where `path` really is, relative to the root."""
        if path not in self._resolved:
            above, _, name = path.rpartition("/")
            real = join(self.resolve(above), name)
            if os.path.islink(self._at(real)):
                target = Path(os.path.realpath(self._at(real)))
                if not target.is_relative_to(self.root):
                    raise invalid(f"{path} is a link that leaves the folder.")
                real = target.relative_to(self.root).as_posix()
                check_path(real)
            self._resolved[path] = real
        return self._resolved[path]

    def read(self, path: str) -> File | None:
        place = self._at(self.resolve(path))
        try:
            mode = os.stat(place).st_mode
            if not stat.S_ISREG(mode):
                raise invalid(f"{path} is in the way, and is not a file.")
            with open(place, "rb", buffering=0) as file:
                return File(path, file.readall(), bool(mode & stat.S_IXUSR))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise invalid(f"{path} cannot be read: {error.strerror}.") from None

    def is_file(self, path: str) -> bool:
        return os.path.isfile(self._at(path))

    def files_in(self, path: str) -> Iterator[str]:
        """Everything below a folder but clutter. Links are named, and not followed."""
        with suppress(OSError):
            for entry in without_clutter(self._at(path)):
                inner = f"{path}/{entry.name}"
                yield from self.files_in(inner) if entry.is_dir(follow_symlinks=False) else [inner]

    def clears_way(self, path: str, deleted: Collection[str]) -> bool:
        """Whether only `deleted` files stand at `path`, as when a file and a folder swap places."""
        if not deleted:
            return False
        inside = [f"{above}/{name}" for above, _, names in os.walk(self._at(path)) for name in names]
        swapped = bool(inside) and all(place.removeprefix(f"{self.root}/") in deleted for place in inside)
        return swapped or any(folder in deleted for folder in parents(path))

    def apply(self, *steps: Mapping[str, File | None]) -> None:
        """Write or (for None) delete resolved paths. Each step is on disk before the next one shows.

        All new bytes are written aside first, so a full disk changes nothing and no file is half written.
        """
        staging = self._at(STAGING)
        try:
            shutil.rmtree(staging, ignore_errors=True)  # a killed run's
            os.mkdir(staging, 0o700)  # a private config passes through it
            staged = [self._stage(step, f"{staging}/{index}-") for index, step in enumerate(steps)]
            _sync_all([place for places in staged for place in places.values()])
            for step, places in zip(steps, staged, strict=True):
                self._commit(step, places)
        except OSError as error:
            raise invalid(
                f"Cannot write {error.filename2 or error.filename or self.root}: {error.strerror}."
            ) from None
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _stage(self, step: Mapping[str, File | None], prefix: str) -> dict[str, str]:
        places = {}
        for index, (path, file) in enumerate(step.items()):
            if file is not None:
                places[path] = f"{prefix}{index}"
                mode = 0o777 if file.executable else 0o666
                with open(os.open(places[path], os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as out:
                    out.write(file.data)
                with suppress(FileNotFoundError, NotADirectoryError):
                    before = os.stat(self._at(path)).st_mode
                    if stat.S_ISREG(before) and bool(before & stat.S_IXUSR) == file.executable:
                        os.chmod(places[path], before & 0o777)
        return places

    def _commit(self, step: Mapping[str, File | None], staged: Mapping[str, str]) -> None:
        needed = {folder for path in staged for folder in parents(path)}
        emptied: set[str] = set()
        for path in step.keys() - staged.keys():
            with suppress(FileNotFoundError):
                os.unlink(self._at(path))
            emptied.update(parents(path))
        for folder in sorted(emptied - needed, reverse=True):
            with suppress(OSError):  # it still holds something
                os.rmdir(self._at(folder))
                emptied.remove(folder)
        for folder in sorted(needed):
            with suppress(FileExistsError):
                os.mkdir(self._at(folder))
        for path, place in staged.items():
            os.replace(place, self._at(path))
        _sync_all([self._at(folder) for folder in {"", *needed, *emptied}])

    def _at(self, path: str) -> str:
        return f"{self.root}/{path}"


def without_clutter(place: str) -> list[os.DirEntry[str]]:
    """A folder's entries, less what tools leave there."""
    with os.scandir(place) as entries:
        return [entry for entry in entries if entry.name not in _CLUTTER and not _is_environment(entry)]


def _is_environment(entry: os.DirEntry[str]) -> bool:
    """Python's, told by its marker: a skill's own folder may well be called `venv`."""
    return entry.is_dir() and os.path.isfile(f"{entry.path}/pyvenv.cfg")


@contextmanager
def locked(path: Path) -> Iterator[Folder]:
    """The folder, once no other install is changing it."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        handle = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise invalid(f"Cannot use {path} as a folder: {error.strerror}.") from None
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield Folder(os.path.realpath(path))
    finally:
        os.close(handle)


def _sync_all(places: list[str]) -> None:
    with ThreadPoolExecutor(SYNC_THREADS) as pool:
        list(
            pool.map(_sync, (places[start::SYNC_THREADS] for start in range(min(len(places), SYNC_THREADS))))
        )


def _sync(places: Iterable[str]) -> None:
    for place in places:
        handle = os.open(place, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
