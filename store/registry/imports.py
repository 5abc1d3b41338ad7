"""One import: its drafts, and one change set for everything that can be approved."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from store import jsontext
from store.assets import changes, drafts
from store.assets.changes import ProposedAssets
from store.assets.records import AssetName, Item
from store.database import Transaction
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import Scope
from store.registry.primitives import DRAFTS


@frozen
class Import:
    title: str
    items: Sequence[Item]
    warnings: Sequence[str]  # all of them, for the sender
    notes: Mapping[str, Sequence[str]]  # by item SHA: those that its reviewer should read


class ImportReceipt(ProposedAssets):
    """Drafts need no decision, so an import of nothing else has no task and no approval."""

    taskId: str | None
    approvalId: str | None
    drafts: list[AssetName]
    warnings: list[str]


def record(tx: Transaction, caller: Caller, scope: Scope, batch: Import) -> ImportReceipt:
    caller.require(Action.PROPOSE, scope.id)
    proposed = [item for item in batch.items if item.kind not in DRAFTS]
    kept = [_keep_draft(tx, caller, scope, item) for item in batch.items if item.kind in DRAFTS]
    reply: ImportReceipt = {
        "taskId": None,
        "approvalId": None,
        "assets": [],
        "deduplicated": not any(is_new for _, is_new in kept),
        "drafts": [named for named, _ in kept],
        "warnings": list(batch.warnings),
    }
    if proposed:
        reply = {**reply, **changes.propose(tx, caller, scope, batch.title, proposed)}
    for item, asset in zip(proposed, reply["assets"], strict=True):
        if notes := batch.notes.get(item.sha256):
            tx.run(
                "INSERT OR IGNORE INTO import_warnings SELECT id, ? FROM revisions WHERE asset_id = ? AND sha256 = ?",
                jsontext.encode(notes),
                asset["id"],
                item.sha256,
            )
    return reply


def _keep_draft(tx: Transaction, caller: Caller, scope: Scope, item: Item) -> tuple[AssetName, bool]:
    asset = drafts.asset_for(tx, caller, scope, item)
    known = tx.value("SELECT 1 FROM revisions WHERE asset_id = ? AND sha256 = ?", asset.id, item.sha256)
    drafts.keep(tx, caller, asset, item)
    return asset.named(), not known
