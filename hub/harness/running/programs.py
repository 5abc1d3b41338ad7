"""The files that make up a harness. Many are a small script that loads the rest from installed packages."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from store import jsontext
from store.errors import HubError

_MODULES = "node_modules"
_MANIFEST = "package.json"
_NEEDS = ("dependencies", "optionalDependencies", "peerDependencies")


def digest(executable: str) -> str:
    """For a program of one file, that file's SHA-256. This blocks on the disk."""
    own, *others = map(_sha256, _files(Path(executable)))
    return jsontext.digest([own, *others]) if others else own


def stamp(executable: str) -> int:
    """Changes whenever `digest` could, and reads no more than the packages' manifests."""
    found = map(os.stat, _files(Path(executable)))
    return hash(tuple((each.st_dev, each.st_ino, each.st_size, each.st_ctime_ns) for each in found))


def _sha256(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files(executable: Path) -> Iterator[str]:
    yield str(executable)
    environment = executable.parent.parent  # for a Python script in a virtual environment's `bin`
    for folder in [environment] if (environment / "pyvenv.cfg").is_file() else _packages(executable):
        yield from (path for path in _below(str(folder)) if path != str(executable))


def _below(folder: str) -> Iterator[str]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_file():
            yield entry.path
        elif entry.is_dir(follow_symlinks=False) and entry.name not in (_MODULES, "__pycache__"):
            yield from _below(entry.path)


def _packages(executable: Path) -> list[Path]:
    """Its own package and all that it depends on. Other programs in the same `node_modules` may come and go."""
    found = [folder for folder in executable.parents if _is_package(folder)][:1]
    for package in found:  # which grows
        for name in _needs(package):
            places = (folder / _MODULES / name for folder in (package, *package.parents))
            installed = next((place.resolve() for place in places if _is_package(place)), None)
            if installed and installed not in found:
                found.append(installed)
    return found


def _is_package(folder: Path) -> bool:
    holder = folder.parent.parent if folder.parent.name.startswith("@") else folder.parent
    return holder.name == _MODULES and (folder / _MANIFEST).is_file()


def _needs(package: Path) -> list[str]:
    """A manifest that cannot be read names nothing, and is itself in the digest."""
    try:
        manifest = jsontext.decode((package / _MANIFEST).read_bytes())
        return [name for key in _NEEDS for name in manifest.get(key, {}).keys()]  # noqa: SIM118
    except (HubError, AttributeError):
        return []
