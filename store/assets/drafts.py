"""Storing a revision that nobody has approved yet, and ending one that nobody will."""

from store import blobs, jsontext
from store.assets import records
from store.assets.records import Asset, Item, Revision
from store.database import Transaction
from store.identity.callers import Caller
from store.identity.scopes import Scope
from store.ids import new_id


def asset_for(tx: Transaction, caller: Caller, scope: Scope, item: Item) -> Asset:
    if existing := records.named(tx, scope.id, item.kind, item.name):
        return existing
    row = (new_id("ast", tx.now), scope.id, item.kind, item.name, "draft", None, caller.id, tx.now)
    tx.run("INSERT INTO assets VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row)
    return Asset(*row)


def keep(tx: Transaction, caller: Caller, asset: Asset, item: Item) -> Revision:
    """The item as a draft of the asset. The same content again is the same draft."""
    sql = "SELECT * FROM revisions WHERE asset_id = ? AND sha256 = ? AND state = 'draft'"
    if existing := tx.record(Revision, sql, asset.id, item.sha256):
        return existing
    for blob in item.blobs:
        blobs.hold(tx, blob)
    number = tx.value("SELECT coalesce(max(number), 0) + 1 FROM revisions WHERE asset_id = ?", asset.id)
    content = (jsontext.encode(item.manifest), jsontext.encode(item.listing))
    row = (new_id("rev", tx.now), asset.id, number, item.sha256, "draft", caller.id, tx.now, *content)
    tx.run("INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *row)
    if asset.revision_id is None and asset.state != "draft":
        tx.run("UPDATE assets SET state = 'draft' WHERE id = ?", asset.id)
    return Revision(*row)


def drop(tx: Transaction, approval_id: str, state: str) -> None:
    """End a closed request's drafts, unless another request waits with them. What runs goes on running."""
    tx.run(
        "UPDATE revisions SET state = ?1 WHERE state = 'draft' "
        "AND id IN (SELECT revision_id FROM approval_items WHERE approval_id = ?2) "
        "AND NOT EXISTS (SELECT 1 FROM approval_items CROSS JOIN approvals a ON a.id = approval_id "
        "WHERE revision_id = revisions.id AND status = 'pending')",
        state,
        approval_id,
    )
    tx.run(
        "UPDATE assets SET state = ?1 WHERE revision_id IS NULL "
        "AND id IN (SELECT asset_id FROM approval_items JOIN revisions r ON r.id = revision_id WHERE approval_id = ?2) "
        "AND NOT EXISTS (SELECT 1 FROM revisions WHERE asset_id = assets.id AND state = 'draft')",
        state,
        approval_id,
    )
