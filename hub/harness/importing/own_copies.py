"""Telling what `hub install` wrote from what people wrote, so that an import never sends the former back."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from hub.harness.folder import Folder
from hub.harness.formats.lockfile import Stamp, read_lock, skill_folder
from store.errors import HubError


def unedited_copies(project: Path, places: Collection[str]) -> set[str]:
    """Those of these real paths that the hub installed. One edit makes a whole skill its editor's.

    Imported again, a copy would lose its plugin's name and its source harness, or undo a newer revision.
    """
    folder = Folder(str(project.resolve()))
    stamps: dict[str, Stamp] = {}
    for installed in read_lock(project).values():
        for path, stamp in installed.files.items():
            with suppress(HubError):  # the import reports a link that leaves the folder
                stamps[folder.resolve(path)] = stamp
    if not stamps:
        return set()
    written, found = _by_item(stamps), _by_item([place.removeprefix(f"{folder.root}/") for place in places])
    return {
        f"{folder.root}/{path}"
        for item, paths in written.items()
        if found.get(item) == paths and all(_stamp(folder, path) == stamps[path] for path in paths)
        for path in paths
    }


def _by_item(paths: Collection[str]) -> dict[str, set[str]]:
    items = defaultdict(set)
    for path in paths:
        items[skill_folder(path) or path].add(path)
    return items


def _stamp(folder: Folder, path: str) -> Stamp | None:
    with suppress(HubError):  # the import reports a file that cannot be read
        if file := folder.read(path):
            return Stamp.of(file)
    return None
