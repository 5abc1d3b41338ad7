"""Finding imported assets, and reading the approved ones."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from store import blobs, jsontext
from store.assets import inventory, records
from store.assets.records import Asset, AssetName, Revision
from store.database import Reader
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.jsontext import JsonObject
from store.runs.records import SKILL

INSTRUCTION = "instruction"
INSTALLABLE = (SKILL, "agent", "command", INSTRUCTION)
PRODUCT_LINE = "product-line"
APPROVABLE = (*INSTALLABLE, "bundle")
DRAFTS = ("hook-draft", "provider-draft")

# An asset is described by the revision in force, or else by its newest.
_DESCRIBED = """
    SELECT a.id, a.kind, a.name, a.state, r.number, r.sha256, CAST(r.manifest AS TEXT) AS manifest,
        a.revision_id IS NOT NULL AS approved
    FROM assets a CROSS JOIN revisions r ON r.id = coalesce(
        a.revision_id, (SELECT id FROM revisions WHERE asset_id = a.id ORDER BY number DESC LIMIT 1))
    WHERE a.scope_id = ? AND a.kind = ? ORDER BY a.name
"""


class Member(TypedDict):
    kind: str
    name: str
    digest: str


class PrimitiveView(AssetName):
    state: str
    scope: str
    revision: int | None
    sha256: str | None
    description: str
    sourceHarness: str | None
    items: NotRequired[list[Member]]  # of a bundle or a product line


def search(
    db: Reader, caller: Caller, scope_name: str | None, kinds: Sequence[str], text: str
) -> list[PrimitiveView]:
    """The assets whose name or description holds every word of `text`."""
    words, found = text.casefold().split(), []
    for scope in caller.scopes(scope_name):
        for row in (row for kind in kinds for row in db.rows(_DESCRIBED, scope.id, kind)):
            manifest = jsontext.decode(row["manifest"], jsontext.KEPT_DEPTH)
            description = manifest.get("description", "")
            if all(word in f"{row['name']} {description}".casefold() for word in words):
                shown: PrimitiveView = {
                    "id": row["id"],
                    "kind": row["kind"],
                    "name": row["name"],
                    "state": row["state"],
                    "scope": scope.name,
                    "revision": row["number"] if row["approved"] else None,
                    "sha256": row["sha256"] if row["approved"] else None,
                    "description": description,
                    "sourceHarness": manifest.get("sourceHarness"),
                }
                found.append(shown | {"items": manifest["items"]} if "items" in manifest else shown)
    return found


def approved(db: Reader, caller: Caller, asset_id: str, number: int | None) -> tuple[Asset, Revision]:
    """What may be installed: the revision in force, or an earlier approved one, of a running asset."""
    asset = inventory.readable(db, caller, asset_id)
    if asset.kind not in INSTALLABLE:
        advice = (
            "Install its items."
            if asset.kind in (*APPROVABLE, PRODUCT_LINE)
            else "It works only inside the hub."
        )
        raise HubError(Code.NO_HARNESS_PROJECTION, f"A {asset.kind} has no files in a harness. {advice}")
    current_id = records.in_force(asset)
    if number is None:
        return asset, records.revision(db, current_id)
    sql = "SELECT * FROM revisions WHERE asset_id = ? AND number = ? AND state = 'approved'"
    revision = db.record(Revision, sql, asset.id, number)
    if revision is None:
        raise HubError(Code.SOURCE_NOT_APPROVED, f"{asset.name} has no approved revision {number}.")
    return asset, revision


def contents(db: Reader, revision: Revision) -> list[bytes]:
    """The bytes of each file, checked against its SHA. This blocks on the disk."""
    return [blobs.read(db.folder, blobs.find(db, file.sha256)) for file in revision.files]


def review(db: Reader, revision: Revision) -> JsonObject:
    noted = db.value("SELECT warnings FROM import_warnings WHERE revision_id = ?", revision.id)
    return {"warnings": jsontext.decode(noted)} if noted else {}
