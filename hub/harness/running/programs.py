"""The files that make up a harness. Many are a small script that loads the rest from installed packages."""

import hashlib
import os
from collections.abc import Iterator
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
    own = _sha256(executable)
    loaded = [[ascii(name), _sha256(path)] for path, name in _loaded(Path(executable)).items()]
    return jsontext.digest([own, *loaded]) if loaded else own


def stamp(executable: str) -> int:
    """Changes whenever `digest` could, and reads no more than the packages' manifests."""
    found = {path: os.stat(path) for path in (executable, *_loaded(Path(executable)))}  # noqa: PTH116
    return hash(tuple((path, at.st_dev, at.st_ino, at.st_size, at.st_ctime_ns) for path, at in found.items()))


def _sha256(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _loaded(executable: Path) -> dict[str, str]:
    """The files that it may load, each with its name within its package or virtual environment."""
    environment = executable.parent.parent  # for a Python script in a virtual environment's `bin`
    roots = [environment] if (environment / "pyvenv.cfg").is_file() else _packages(executable)
    return {path: path.removeprefix(root) for root in map(str, roots) for path in _below(root)}


def _below(folder: str) -> Iterator[str]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_file():
            yield entry.path
        elif entry.is_dir(follow_symlinks=False) and entry.name != "__pycache__":
            yield from _below(entry.path)


def _packages(executable: Path) -> list[Path]:
    """Its own package and all that it depends on. Other programs in the same `node_modules` may come and go."""
    found = [folder for folder in executable.parents if _is_package(folder)][:1]
    seen = set(found)
    for package in found:  # which grows
        for name in _needs(package):
            places = (folder / _MODULES / name for folder in (package, *package.parents))
            installed = next((place.resolve() for place in places if _is_package(place)), None)
            if installed and installed not in seen:
                seen.add(installed)
                found.append(installed)
    # One that lies inside another is among that one's files.
    return [package for package in found if seen.isdisjoint(package.parents)]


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
