"""What travels between a folder and the registry: files, the items that they form, and approved revisions."""

import base64
from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property
from typing import Self, TypedDict

from attrs import frozen

from hub.harness.paths import check_paths
from store.errors import Code, HubError
from store.jsontext import Json, JsonObject, digest, sha256


class Kind(StrEnum):
    SKILL = "skill-package"
    AGENT = "agent"
    COMMAND = "command"
    INSTRUCTION = "instruction"
    # Kinds of their own, so that what was imported can never stand in for a real hook or provider.
    HOOK = "hook-draft"
    PROVIDER = "provider-draft"
    BUNDLE = "bundle"

    @property
    def noun(self) -> str:
        return self.name.lower()

    @property
    def schema(self) -> str:
        return f"hub-{self.noun}/1"

    @property
    def installable(self) -> bool:
        return self in (Kind.SKILL, Kind.AGENT, Kind.COMMAND, Kind.INSTRUCTION)


class FileContent(TypedDict):
    path: str
    base64: str
    sha256: str
    executable: bool


@frozen
class File:
    path: str
    data: bytes
    executable: bool = False

    @cached_property
    def sha256(self) -> str:
        return sha256(self.data)

    def to_json(self) -> FileContent:
        encoded = base64.b64encode(self.data).decode()
        return {"path": self.path, "base64": encoded, "sha256": self.sha256, "executable": self.executable}

    @classmethod
    def from_json(cls, entry: Json) -> Self:
        match entry:
            case {"path": str(path), "base64": str(encoded), "sha256": str(claimed)} if isinstance(
                executable := entry.get("executable", False), bool
            ):
                try:
                    file = cls(path, base64.b64decode(encoded, validate=True), executable)
                except ValueError:
                    raise invalid(f"The content of {path!r} is not base64.") from None
                if file.sha256 != claimed.lower():
                    message = f"The content of {path!r} does not have the SHA-256 that came with it."
                    raise HubError(Code.SOURCE_HASH_MISMATCH, message)
                return file
        raise invalid("Each file needs path, base64 and sha256 as strings, and executable as true or false.")


@frozen
class Item:
    """One asset's content. `name` includes its namespaces, as in `plugin:folder:name`."""

    kind: Kind
    name: str
    manifest: JsonObject
    files: tuple[File, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def draft(self) -> bool:
        """Hooks and providers stay outside an import's change set: as imported, they cannot run."""
        return self.kind in (Kind.HOOK, Kind.PROVIDER)

    @property
    def entry(self) -> File:
        """The file that a harness reads first."""
        return next(file for file in self.files if file.path == self.manifest["entry"])

    @property
    def digest(self) -> str:
        """The SHA-256 that the store gives this content, worked out without loading the store."""
        files = [
            {"path": file.path, "sha256": file.sha256, "size": len(file.data)}
            | ({"executable": True} if file.executable else {})
            for file in self.files
        ]
        return digest({"kind": self.kind, "name": self.name, "manifest": self.manifest, "files": files})


class RevisionContent(TypedDict):
    assetId: str
    revision: int
    kind: str
    name: str
    manifest: JsonObject
    files: list[FileContent]


@frozen
class Revision:
    """An item as the registry approved it."""

    asset_id: str
    number: int
    item: Item

    def to_json(self) -> RevisionContent:
        return {
            "assetId": self.asset_id,
            "revision": self.number,
            "kind": self.item.kind,
            "name": self.item.name,
            "manifest": self.item.manifest,
            "files": [file.to_json() for file in self.item.files],
        }

    @classmethod
    def from_json(cls, data: JsonObject) -> Self:
        item = Item(Kind(data["kind"]), data["name"], data["manifest"], decode_files(data["files"]))
        return cls(data["assetId"], data["revision"], item)


@frozen
class Problem:
    """Why the thing at `path` was left alone."""

    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path if self.path.isprintable() else repr(self.path)}: {self.message}"


def decode_files(entries: Iterable[Json]) -> tuple[File, ...]:
    """A received file table, with every SHA and path checked."""
    files = tuple(map(File.from_json, entries))
    check_paths([file.path for file in files])
    return files


def invalid(message: str) -> HubError:
    return HubError(Code.INVALID_PAYLOAD, message)
