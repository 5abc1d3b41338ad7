"""Commands that download what they run. Unless they name a version, an approval would cover unseen code."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from attrs import frozen

_COMMIT = r".+[@#][0-9a-f]{40}(#.+)?"


@frozen
class _Launcher:
    pinned: str  # the pattern of a package with an exact version
    package_options: str  # options that name the package in place of the first operand
    valued_options: str  # other options that take the next word as their value


_NPX = _Launcher(
    r"(@[^/@]+/)?[^/@]+@v?\d+\.\d+\.\d+([-+][\w.+-]+)?",
    "-p --package",
    "-c --call -w --workspace --cache --loglevel --node-options --prefix --registry --userconfig",
)
_UVX = _Launcher(
    r"[\w.-]+(\[[\w,. -]+\])?\s*(@|===?)\s*v?\d[\w.!+-]*",
    "--from",
    "-c --constraints -f --find-links -i --index --index-url --default-index --extra-index-url -p --python "
    "-w --with --with-editable --with-requirements --cache-dir --config-file --directory --env-file "
    "--exclude-newer --overrides --prerelease --project --resolution",
)
_LAUNCHERS = {
    ("npx",): _NPX,
    ("npm", "exec"): _NPX,
    ("bunx",): _NPX,
    ("pnpm", "dlx"): _NPX,
    ("uvx",): _UVX,
    ("uv", "tool", "run"): _UVX,
}


def unpinned_package(command: Sequence[str]) -> str | None:
    """The package that the command would fetch in whatever version is newest, if there is one."""
    words = (PurePath(command[0]).name, *command[1:])
    for start, launcher in _LAUNCHERS.items():
        if words[: len(start)] == start:
            for package in _packages(launcher, words[len(start) :]):
                if not re.fullmatch(f"{launcher.pinned}|{_COMMIT}", package):
                    return package
    return None


def _packages(launcher: _Launcher, arguments: Sequence[str]) -> list[str]:
    packages: list[str] = []
    words = iter(arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if not word.startswith("-"):
            return packages or [word]
        if option in launcher.package_options.split():
            packages.append(value if equals else next(words, ""))
        elif word in launcher.valued_options.split():
            next(words, None)
    return packages or [""]
