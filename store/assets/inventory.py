"""Listing assets, and switching approved ones off and on."""

from typing import Annotated, TypedDict

from store import audit, outbox, shapes
from store.assets import changes, kinds, records
from store.assets.changes import Proposal
from store.assets.records import Asset, AssetName, File, Revision
from store.database import Reader, Transaction
from store.errors import Code, HubError, not_found
from store.identity import scopes
from store.identity.callers import Caller, name_of
from store.identity.roles import Action
from store.identity.scopes import EVERYONE
from store.ids import Timestamp, rfc3339
from store.jsontext import JsonObject


class OwnedAsset(AssetName):
    scope: str
    owner: str


class AssetView(OwnedAsset):
    state: str
    revision: int | None
    sha256: str | None
    createdAt: Timestamp


class RevisionView(TypedDict):
    """Its manifest and files are null for those who may not see them."""

    revisionId: str
    revision: int
    sha256: str
    state: str
    author: str
    createdAt: Timestamp
    manifest: JsonObject | None
    files: list[Annotated[JsonObject, File]] | None


class AssetDetail(AssetView):
    revisions: list[RevisionView]


def readable(db: Reader, caller: Caller, asset_id: str) -> Asset:
    asset = db.record(Asset, "SELECT * FROM assets WHERE id = ?", asset_id)
    if asset is None or not caller.may(Action.READ, asset.scope_id) or not kinds.of(asset).listed:
        raise not_found("such asset")
    return asset


def listed(db: Reader, caller: Caller, scope_name: str | None, kind: str | None) -> list[AssetView]:
    return [
        view(db, asset)
        for scope in caller.scopes(scope_name)
        for asset in db.records(
            Asset,
            "SELECT * FROM assets WHERE scope_id = ?1 AND (?2 IS NULL OR kind = ?2) ORDER BY kind, name",
            scope.id,
            kind,
        )
        if kinds.of(asset).listed
    ]


def view(db: Reader, asset: Asset) -> AssetView:
    approved = db.row("SELECT number, sha256 FROM revisions WHERE id = ?", asset.revision_id)
    number, sha256 = approved or (None, None)
    return {
        **asset.named(),
        "scope": scopes.get(db, asset.scope_id).name,
        "state": asset.state,
        "revision": number,
        "sha256": sha256,
        "owner": name_of(db, asset.owner_id),
        "createdAt": rfc3339(asset.created_at),
    }


def detail(db: Reader, caller: Caller, asset: Asset) -> AssetDetail:
    revisions = db.records(Revision, "SELECT * FROM revisions WHERE asset_id = ? ORDER BY number", asset.id)
    return {
        **view(db, asset),
        "revisions": [revision_view(db, caller, asset, revision) for revision in revisions],
    }


def may_see(caller: Caller | None, asset: Asset, revision: Revision) -> bool:
    """Whether its content is open to someone who reads in the scope. With no `caller`, the host's operator asks."""
    readers = kinds.of(asset).readers(revision)
    if caller is None or readers is None or caller.may(Action.DECIDE, asset.scope_id):
        return True
    return caller.id == revision.author_id or caller.name.lower() in map(str.lower, readers)


def revision_view(db: Reader, caller: Caller | None, asset: Asset, revision: Revision) -> RevisionView:
    seen = may_see(caller, asset, revision)
    return {
        "revisionId": revision.id,
        "revision": revision.number,
        "sha256": revision.sha256,
        "state": revision.state,
        "author": name_of(db, revision.author_id),
        "createdAt": rfc3339(revision.created_at),
        "manifest": revision.manifest if seen else None,
        "files": shapes.dump(revision.files) if seen else None,
    }


def switch(tx: Transaction, caller: Caller, asset_id: str, running: bool) -> AssetView | Proposal:
    """Activate or disable an asset. Disabling a guard only asks for a decision."""
    asset = readable(tx, caller, asset_id)
    kind = kinds.of(asset)
    _require_control(caller, asset, running)
    if asset.revision_id is None:
        raise HubError(Code.SOURCE_NOT_APPROVED, f"No revision of {asset.name} has been approved.")
    if kind.guard and not running and asset.state == "running":
        change = asset, records.revision(tx, asset.revision_id)
        return changes.request(tx, caller, f"Disable {asset.kind} {asset.name}", [change], changes.DISABLE)
    set_state(tx, caller, asset, "running" if running else "disabled")
    return view(tx, records.asset(tx, asset.id))


def set_state(tx: Transaction, actor: Caller | None, asset: Asset, state: str) -> None:
    if asset.state == state:
        return
    kind, running = kinds.of(asset), state == "running"
    tx.run("UPDATE assets SET state = ? WHERE id = ?", state, asset.id)
    (kind.start if running else kind.stop)(tx, asset)
    action = "asset.activate" if running else "asset.disable"
    audit.record(tx, actor, asset.scope_id, action, asset.name, kind=asset.kind)
    outbox.append(tx, f"asset.{state}", asset.scope_id, EVERYONE, assetId=asset.id)


def _require_control(caller: Caller, asset: Asset, running: bool) -> None:
    runs_as_owner = kinds.of(asset).needs_activation
    if runs_as_owner and caller.id == asset.owner_id:
        caller.require(Action.MANAGE_OWN)
        caller.require(Action.RUN if running else Action.READ, asset.scope_id)
    elif runs_as_owner and running:
        raise HubError(
            Code.FORBIDDEN_ACTION, f"{asset.name} runs as its owner, so only they can activate it."
        )
    else:
        caller.require(Action.MANAGE, asset.scope_id)
