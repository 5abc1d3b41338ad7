"""Assets and revisions, and how to read them."""

from functools import cached_property
from typing import TypedDict

from attrs import frozen

from store import jsontext, shapes
from store.blobs import Blob
from store.database import Reader
from store.errors import Code, HubError
from store.jsontext import Json, JsonObject


@frozen
class File:
    path: str
    sha256: str
    size: int
    executable: bool = False


@frozen
class Item:
    """The content proposed for one asset."""

    kind: str
    name: str
    manifest: JsonObject
    files: tuple[File, ...] = ()
    blobs: tuple[Blob, ...] = ()  # the bytes of `files`

    @cached_property
    def listing(self) -> Json:
        """Kept, so that a large import works it out along with the digest, outside its transaction."""
        return shapes.dump(self.files)

    @cached_property
    def sha256(self) -> str:
        return jsontext.digest(
            {"kind": self.kind, "name": self.name, "manifest": self.manifest, "files": self.listing}
        )


@frozen
class Asset:
    id: str
    scope_id: str
    kind: str
    name: str
    state: str
    revision_id: str | None
    owner_id: str
    created_at: int

    def named(self) -> "AssetName":
        return {"id": self.id, "kind": self.kind, "name": self.name}


class AssetName(TypedDict):
    id: str
    kind: str
    name: str


@frozen
class Revision:
    id: str
    asset_id: str
    number: int
    sha256: str
    state: str
    author_id: str
    created_at: int
    _manifest: bytes
    _files: bytes

    @cached_property
    def manifest(self) -> JsonObject:
        manifest: JsonObject = jsontext.decode(self._manifest, jsontext.KEPT_DEPTH)
        return manifest

    @cached_property
    def files(self) -> list[File]:
        return [File(**file) for file in jsontext.decode(self._files)]


def asset(db: Reader, asset_id: str) -> Asset:
    [found] = db.records(Asset, "SELECT * FROM assets WHERE id = ?", asset_id)
    return found


def named(db: Reader, scope_id: str, kind: str, name: str) -> Asset | None:
    return db.record(
        Asset, "SELECT * FROM assets WHERE scope_id = ? AND kind = ? AND name = ?", scope_id, kind, name
    )


def in_force(asset: Asset) -> str:
    """The id of the revision that may be used now."""
    if asset.state != "running" or asset.revision_id is None:
        why = "is disabled" if asset.revision_id else "has not been approved"
        raise HubError(Code.SOURCE_NOT_APPROVED, f"{asset.name} {why}. Ask an administrator.")
    return asset.revision_id


def revision(db: Reader, revision_id: str) -> Revision:
    [found] = db.records(Revision, "SELECT * FROM revisions WHERE id = ?", revision_id)
    return found
