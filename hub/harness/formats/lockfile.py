"""The lock file: which revisions are installed in a folder, and which bytes there the hub wrote."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import msgspec
from attrs import Factory, frozen

from hub.harness.adapters import ADAPTERS, INSTRUCTION_FILES
from hub.harness.items import File, Kind, invalid
from hub.harness.paths import check_path

LOCK_FILE = ".hub-lock.json"
SCHEMA = "hub-lock/1"

_OWN_FOLDERS = tuple(
    f"{folder}/"
    for adapter in ADAPTERS.values()
    for folder in (adapter.folder, adapter.user_path(adapter.folder), ".agents")
)
_SKILL_FOLDER = re.compile(f"(?:{'|'.join(map(re.escape, _OWN_FOLDERS))})skills/[^/]+(?=/)")


@frozen
class Stamp:
    sha256: str
    executable: bool

    @classmethod
    def of(cls, file: File) -> Self:
        return cls(file.sha256, file.executable)


@frozen
class Installed:
    """One asset. Every field is one word, so the JSON needs no renaming."""

    kind: Kind
    name: str
    revision: int
    sha256: str
    targets: tuple[str, ...]
    pinned: bool = False
    lossy: bool = False  # the user accepted that a restriction is lost
    qualified: bool = False  # its own name was taken, so it goes by its plugin's too
    files: dict[str, Stamp] = Factory(dict)
    blocks: dict[str, str] = Factory(dict)  # instruction file -> digest of this asset's block in it


@frozen
class _Lock:
    schema: str
    assets: dict[str, Installed]


def read_lock(folder: Path, name: str = LOCK_FILE) -> dict[str, Installed]:
    """What is installed, by asset id. A lock arrives with a checkout, so its paths are not trusted."""
    advice = "Restore it from version control, or delete it and install again."
    try:
        lock = msgspec.json.decode((folder / name).read_text("utf-8-sig"), type=_Lock)
    except FileNotFoundError:
        return {}
    except (msgspec.DecodeError, UnicodeError, OSError) as error:
        raise invalid(f"{name} cannot be read: {error}. {advice}") from None
    if lock.schema != SCHEMA:
        raise invalid(f"{name} has the format {lock.schema!r}. Upgrade the hub command.")
    for installed in lock.assets.values():
        foreign = [path for path in installed.files if not path.startswith(_OWN_FOLDERS)]
        foreign += [path for path in installed.blocks if not is_instruction_file(path)]
        if foreign:
            raise invalid(f"{name} claims {foreign[0]!r}, where the hub installs nothing. {advice}")
        for path in (*installed.files, *installed.blocks):
            check_path(path)
    return lock.assets


def render_lock(assets: Mapping[str, Installed]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(_Lock(SCHEMA, dict(assets)), order="sorted")) + b"\n"


def is_instruction_file(path: str) -> bool:
    return path.rpartition("/")[2] in INSTRUCTION_FILES


def skill_folder(path: str) -> str | None:
    """The folder of the skill that an installed file belongs to."""
    return found[0] if (found := _SKILL_FOLDER.match(path)) else None
