"""The files that make up a harness. Many are a small script that loads the rest from installed packages."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from hub.harness.formats.settings_files import parse_config, table_at
from hub.harness.items import File
from store import jsontext
from store.errors import HubError

_MODULES = "node_modules"
_MANIFEST = "package.json"
_NEEDS = ("dependencies", "optionalDependencies", "peerDependencies")


def digest(executable: str) -> str:
    """For a program of one file, that file's SHA-256. This blocks on the disk."""
    own, (roots, _) = _sha256(executable), _roots(Path(executable))
    loaded = [
        [ascii(entry.path.removeprefix(root)), _sha256(entry.path)]
        for root in map(str, roots)
        for entry in _below(root)
        if entry.is_file()
    ]
    return jsontext.digest([own, *loaded]) if loaded else own


def watched(executable: str) -> list[str]:
    """The paths on which `digest` depends: the files, their folders, and wherever a package was looked for."""
    roots, searched = _roots(Path(executable))
    within = (entry.path for root in roots for entry in _below(str(root)))
    return [executable, *map(str, roots), *within, *(str(place / _MANIFEST) for place in searched)]


def stamp(paths: Iterable[str]) -> int:
    """Changes when one of them does, or comes or goes."""
    return hash(tuple(map(_state, paths)))


def _state(path: str) -> tuple[int, ...]:
    try:
        found = os.stat(path)  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return ()
    return found.st_dev, found.st_ino, found.st_size, found.st_ctime_ns


def _sha256(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _roots(executable: Path) -> tuple[list[Path], set[Path]]:
    """The folders that it may load from, and the places that were searched for them."""
    environment = executable.parent.parent  # for a Python script in a virtual environment's `bin`
    return ([environment], set()) if (environment / "pyvenv.cfg").is_file() else _packages(executable)


def _below(folder: str) -> Iterator[os.DirEntry[str]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not entry.is_dir(follow_symlinks=False):
            yield entry
        elif entry.name != "__pycache__":
            yield entry
            yield from _below(entry.path)


def _packages(executable: Path) -> tuple[list[Path], set[Path]]:
    """Its own package and all that it depends on. Other programs in the same `node_modules` may come and go."""
    found = [folder for folder in executable.parents if _is_package(folder)][:1]
    seen, searched = set(found), set[Path]()

    def is_there(place: Path) -> bool:
        searched.add(place)
        return _is_package(place)

    for package in found:  # which grows
        for name in _needs(package):
            places = (folder / _MODULES / name for folder in (package, *package.parents))
            installed = next((place.resolve() for place in places if is_there(place)), None)
            if installed and installed not in seen:
                seen.add(installed)
                found.append(installed)
    # One that lies inside another is among that one's files.
    return [package for package in found if seen.isdisjoint(package.parents)], searched


def _is_package(folder: Path) -> bool:
    holder = folder.parent.parent if folder.parent.name.startswith("@") else folder.parent
    return holder.name == _MODULES and (folder / _MANIFEST).is_file()


def _needs(package: Path) -> list[str]:
    """A manifest that cannot be read names nothing, and is itself in the digest."""
    try:
        manifest = parse_config(File(_MANIFEST, (package / _MANIFEST).read_bytes()))
    except HubError:
        return []
    return [name for key in _NEEDS for name in table_at(manifest, key)]
