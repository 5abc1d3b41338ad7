"""Reading a folder on a user's machine into the files of an import."""

import os
import stat
from pathlib import Path

from attrs import Factory, define, evolve

from hub.harness.adapter import SKILL_ENTRY
from hub.harness.adapters import ADAPTERS, adapter_for
from hub.harness.folder import without_clutter
from hub.harness.importing.layout import guess_harness
from hub.harness.importing.own_copies import unedited_copies
from hub.harness.importing.recognise import DEFAULT_LIMITS, Batch, Limits, recognise
from hub.harness.importing.sensitive import is_secret_name
from hub.harness.items import File, Kind, Problem, invalid
from hub.harness.paths import join

MAX_ENTRIES = 1_000_000
SKIPPED_COPIES = "What the hub installed here and nobody has edited was skipped."

_FILE_FOLDERS = ("agents", "commands")
_HARNESS_FOLDERS = {
    home: adapter.folder
    for adapter in ADAPTERS.values()
    for home in (adapter.user_path(adapter.folder), adapter.folder)
} | {".agents": ".agents"}


def scan(folder: Path, harness: str | None = None, *, limits: Limits = DEFAULT_LIMITS) -> Batch:
    """Recognise what is in `folder`. Whatever has a problem is named in `problems` and left out."""
    if not folder.is_dir():
        return _scan_file(folder, harness, limits)
    tree = _Tree(os.path.realpath(folder), limits)
    project, prefix = _locate(folder)
    tree.walk(prefix)
    copies = unedited_copies(project, tree.places.values())
    tree.places = {path: place for path, place in tree.places.items() if place not in copies}
    tree.refused = {path: reason for path, reason in tree.refused.items() if path in tree.places}
    batch = recognise(adapter_for(harness) if harness else guess_harness(tree.places), tree.places, tree.read)
    # A link that was not followed may stand for a whole skill or plugin, and so match no item's pattern.
    unfollowed = [
        Problem(path, tree.refused[path])
        for path in sorted(tree.refused.keys() - tree.asked)
        if _could_hold_items(path, tree.places[path])
    ]
    secrets = [
        f"{path}: It may hold secrets, and was not uploaded."
        for path in sorted(tree.places.keys() - tree.asked)
        if is_secret_name(path) and path.isprintable()
    ]
    notices = (*[SKIPPED_COPIES] * bool(copies), *secrets, *batch.notices)
    return evolve(batch, problems=(*batch.problems, *unfollowed), notices=notices)


def _scan_file(file: Path, harness: str | None, limits: Limits) -> Batch:
    """One agent or command, which only the folders above it tell apart."""
    if file.is_file():
        above = Path(os.path.abspath(file)).parent  # noqa: PTH100
        plain = next((each.parent for each in (above, *above.parents) if each.name in _FILE_FOLDERS), above)
        path = join(_locate(above)[1] or "/".join(above.relative_to(plain).parts), file.name)
        tree = _Tree(str(above), limits, {path: os.path.realpath(file)})
        batch = recognise(adapter_for(harness) if harness else guess_harness([path]), [path], tree.read)
        if {item.kind for item in batch.items} <= {Kind.AGENT, Kind.COMMAND} and tree.asked:
            return batch
    raise invalid(
        f"{file} is not a folder, an agent or a command. Name one of those in its `agents` or `commands` folder, "
        "or a project, a skill, a folder of skills or a plugin."
    )


@define
class _Tree:
    root: str
    limits: Limits
    places: dict[str, str] = Factory(dict)  # the path in the import -> the path on disk
    refused: dict[str, str] = Factory(dict)
    asked: set[str] = Factory(set)
    size: int = 0

    def walk(self, prefix: str) -> None:
        pending: list[tuple[str, str, tuple[str, ...]]] = [(prefix, self.root, ())]
        seen = 0
        while pending:
            folder, place, links = pending.pop()
            for entry in self._list(folder, place):
                if (seen := seen + 1) > MAX_ENTRIES:
                    raise invalid(f"The folder holds over {MAX_ENTRIES:,} entries. Name a narrower one.")
                path, is_link = join(folder, entry.name), entry.is_symlink()
                real = os.path.realpath(entry.path) if is_link else entry.path
                if is_link and (reason := self._why_not_follow(Path(real), (*links, place))):
                    self._refuse(path, real, reason)
                elif os.path.isdir(real) if is_link else entry.is_dir():  # noqa: PTH112
                    pending.append((path, real, (*links, place) if is_link else links))
                else:
                    self.places[path] = real

    def read(self, path: str) -> File:
        is_new = path not in self.asked
        self.asked.add(path)
        place = self.places[path]
        if path in self.refused:
            raise invalid(f"{path} was refused. {self.refused[path]}")
        if is_secret_name(place) and not is_secret_name(path):
            raise invalid(f"{path} is a link to a file that holds secrets.")
        try:
            status = os.stat(place)  # noqa: PTH116
            if not stat.S_ISREG(status.st_mode):
                raise invalid(f"{path} is not a regular file.")
            self.size += status.st_size * is_new
            self.limits.check(len(self.asked), self.size)
            with open(place, "rb", buffering=0) as file:  # noqa: PTH123
                return File(path, file.readall(), bool(status.st_mode & stat.S_IXUSR))
        except OSError as error:
            raise invalid(f"{path} cannot be read: {error.strerror}.") from None

    def _why_not_follow(self, target: Path, came_through: tuple[str, ...]) -> str:
        if not target.is_relative_to(self.root):
            return "It is a link that leaves the imported folder. Copy its target in."
        if ".git" in target.relative_to(self.root).parts:
            return "It is a link into Git's own folder."
        if any(Path(folder).is_relative_to(target) for folder in came_through):
            return "It is a link to a folder that holds it."
        return ""

    def _list(self, folder: str, place: str) -> list[os.DirEntry[str]]:
        try:
            return without_clutter(place)
        except OSError as error:
            self._refuse(folder or ".", place, f"It cannot be listed: {error.strerror}.")
            return []

    def _refuse(self, path: str, place: str, reason: str) -> None:
        self.places[path], self.refused[path] = place, reason


def _locate(folder: Path) -> tuple[Path, str]:
    """Where its lock file would be, and what its place says about its files: a harness, or a skill's name.

    One skill is taken as it is, whoever wrote it.
    """
    absolute = Path(os.path.abspath(folder))  # noqa: PTH100 - a linked skill goes by the link's name
    is_skill = any(entry.name.lower() == SKILL_ENTRY.lower() for entry in folder.iterdir())
    for home, own in _HARNESS_FOLDERS.items():
        above, found, rest = f"{absolute}/".rpartition(f"/{home}/")
        if found and rest.partition("/")[0] in ("", "skills", "agents", "commands", "prompts", "rules"):
            return folder if is_skill else Path(f"{above}/"), join(own, rest.rstrip("/"))
    return folder, absolute.name.lstrip(".") if is_skill else ""


def _could_hold_items(path: str, place: str) -> bool:
    in_harness_folder = path.partition("/")[0] in _HARNESS_FOLDERS
    named_for_items = not {"skills", "agents", "commands", "plugins"}.isdisjoint(path.split("/"))
    return in_harness_folder or named_for_items or os.access(f"{place}/{SKILL_ENTRY}", os.F_OK)
