"""The files that a folder's profile opens to callers, and no others. Everything here blocks on the disk."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath

from actors.connectors.connector import too_large
from store.errors import Code, HubError

_UNNAMEABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")  # control characters, and bytes that are not UTF-8


class Shelf:
    def __init__(self, folder: str, hidden: Sequence[Path]) -> None:
        self._root = _real(Path(folder))
        self._hidden = [_real(path) for path in hidden]
        if self._is_hidden(self._root):
            raise HubError(Code.INVALID_PROFILE, "The profile's folder is the hub's own data. Name another.")
        if not os.access(f"{self._root}/.", os.R_OK):
            raise HubError(Code.SOURCE_UNREACHABLE, "The profile's folder is missing or cannot be read.")

    def files(self, under: PurePosixPath, after: PurePosixPath) -> Iterator[tuple[PurePosixPath, int]]:
        """Each file that comes later than `after`, with its size, in the order of their paths."""
        if not os.access(f"{self._locate(under)}/.", os.R_OK):
            raise _absent("folder", under)
        waiting = self._children(under, after)
        while waiting:
            path = waiting.pop()
            with suppress(OSError, HubError):
                found = self._locate(path).stat()
                if stat.S_ISREG(found.st_mode) and path.parts > after.parts:
                    yield path, found.st_size
                elif stat.S_ISDIR(found.st_mode) and not (self._root / path).is_symlink():  # a link may loop
                    waiting += self._children(path, after)

    def read(self, path: PurePosixPath, limit: int) -> bytes:
        try:
            with open(self._locate(path), "rb", opener=self._open) as file:
                size = os.fstat(file.fileno()).st_size
                data = b"" if size > limit else file.read(size)
        except OSError:
            raise _absent("file", path) from None
        if size > limit:
            raise too_large(limit)
        return data

    def _children(self, folder: PurePosixPath, after: PurePosixPath) -> list[PurePosixPath]:
        """The last one first."""
        children = (folder / child.name for child in self._locate(folder).iterdir())
        later = (child for child in children if child.parts >= after.parts[: len(child.parts)])
        return sorted(later, key=lambda child: child.name, reverse=True)

    def _locate(self, path: PurePosixPath) -> Path:
        """Where a path leads once its links are followed."""
        if not path.is_absolute() and _is_plain(path.parts):
            real = _real(self._root / path)
            inside = real.is_relative_to(self._root) and _is_plain(real.relative_to(self._root).parts)
            if inside and not self._is_hidden(real):
                return real
        message = (
            "That path is not open to you. Give one inside the folder, in which no name starts with a dot."
        )
        raise HubError(Code.SOURCE_FORBIDDEN, message)

    def _is_hidden(self, real: Path) -> bool:
        return any(map(real.is_relative_to, self._hidden))

    def _open(self, real: str, flags: int) -> int:
        """Open a regular file name by name, so that no link made since `_locate` is followed."""
        *folders, name = Path(real).relative_to(self._root).parts or (".",)
        with ExitStack() as opened:
            parent = None
            for folder in (str(self._root), *folders):
                parent = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
                opened.callback(os.close, parent)
            if not stat.S_ISREG(os.lstat(name, dir_fd=parent).st_mode):
                raise FileNotFoundError(name)
            return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, this does not raise on a loop of links


def _is_plain(names: Sequence[str]) -> bool:
    """A leading dot is `..`, or marks what is no document, such as .git and .env."""
    return all(not name.startswith(".") and not _UNNAMEABLE.search(name) for name in names)


def _absent(what: str, path: PurePosixPath) -> HubError:
    return HubError(
        Code.TARGET_NOT_FOUND, f"There is no readable {what} {str(path)!r}. List the folder to see what is."
    )
