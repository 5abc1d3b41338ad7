"""Proposing a change set: new revisions that wait, together, for one decision."""

from collections.abc import Sequence

from store import audit, blobs, jsontext, shapes
from store.assets import approvals, kinds, records
from store.assets.approvals import Approval
from store.assets.records import Asset, Item, Revision
from store.database import Transaction
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import EVERYONE, Scope
from store.ids import DAY, new_id
from store.jsontext import JsonObject
from store.tasks import records as tasks
from store.tasks.records import Flow, Phase

ACTION = "change-set.apply"
LIFE = 14 * DAY


def propose(tx: Transaction, caller: Caller, scope: Scope, title: str, items: Sequence[Item]) -> JsonObject:
    """Items that are already in force are left out, and the same content again reuses its request."""
    caller.require(Action.PROPOSE, scope.id)
    assets = [_asset_for(tx, caller, scope, item) for item in items]
    changed = [
        (asset, item) for asset, item in zip(assets, items, strict=True) if not _in_force(tx, asset, item)
    ]
    target = jsontext.digest([item.sha256 for _, item in changed])
    earlier = _pending(tx, scope, target) if changed else _approval_of(tx, assets[0])
    task_id, approval_id = earlier or _open(tx, caller, scope, title, target, changed)
    return {
        "taskId": task_id,
        "approvalId": approval_id,
        "assets": [{"id": asset.id, "kind": asset.kind, "name": asset.name} for asset in assets],
        "deduplicated": earlier is not None,
    }


def draft(tx: Transaction, caller: Caller, asset: Asset, item: Item) -> Revision:
    for blob in item.blobs:
        blobs.hold(tx, blob)
    revision_id = new_id("rev", tx.now)
    tx.insert(
        "revisions",
        id=revision_id,
        asset_id=asset.id,
        number=tx.value("SELECT coalesce(max(number), 0) + 1 FROM revisions WHERE asset_id = ?", asset.id),
        sha256=item.sha256,
        state="draft",
        author_id=caller.id,
        created_at=tx.now,
        manifest=jsontext.encode(item.manifest),
        files=jsontext.encode(shapes.dump(item.files)),
    )
    tx.run("UPDATE assets SET state = 'draft' WHERE id = ? AND revision_id IS NULL", asset.id)
    return records.revision(tx, revision_id)


def drop_items(tx: Transaction, approval: Approval, state: str) -> None:
    """End a request's revisions as declined or superseded. Whatever was running goes on running."""
    for revision in approvals.items(tx, approval.id):
        tx.run("UPDATE revisions SET state = ? WHERE id = ?", state, revision.id)
        tx.run("UPDATE assets SET state = ? WHERE id = ? AND revision_id IS NULL", state, revision.asset_id)


def _asset_for(tx: Transaction, caller: Caller, scope: Scope, item: Item) -> Asset:
    if existing := records.named(tx, scope.id, item.kind, item.name):
        return existing
    asset_id = new_id("ast", tx.now)
    tx.insert(
        "assets",
        id=asset_id,
        scope_id=scope.id,
        kind=item.kind,
        name=item.name,
        state="draft",
        owner_id=caller.id,
        created_at=tx.now,
    )
    return records.asset(tx, asset_id)


def _in_force(tx: Transaction, asset: Asset, item: Item) -> bool:
    return bool(tx.value("SELECT sha256 = ? FROM revisions WHERE id = ?", item.sha256, asset.revision_id))


def _pending(tx: Transaction, scope: Scope, target: str) -> Sequence[str] | None:
    return tx.row(
        "SELECT task_id, id FROM approvals "
        "WHERE status = 'pending' AND expires_at > ? AND +scope_id = ? AND target_identity = ?",
        tx.now,
        scope.id,
        target,
    )


def _approval_of(tx: Transaction, asset: Asset) -> Sequence[str] | None:
    return tx.row(
        "SELECT task_id, a.id FROM approval_items JOIN approvals a ON a.id = approval_id WHERE revision_id = ?",
        asset.revision_id,
    )


def _open(
    tx: Transaction, caller: Caller, scope: Scope, title: str, target: str, changed: list[tuple[Asset, Item]]
) -> Sequence[str]:
    bundle = {"items": [{"id": asset.id, "kind": item.kind, "name": item.name} for asset, item in changed]}
    summary = blobs.prepare(tx.folder, jsontext.encode(bundle))
    task = tasks.create(tx, caller, scope.id, EVERYONE, Flow.CHANGE_SET, title, Phase.WAITING_REVIEW, summary)
    approval_id = approvals.request(tx, task, ACTION, target, LIFE)
    for position, (asset, item) in enumerate(changed):
        _supersede_requests_for(tx, asset, approval_id)
        revision = draft(tx, caller, asset, item)
        kinds.by_name()[item.kind].check(tx, asset, revision)
        tx.insert("approval_items", approval_id=approval_id, position=position, revision_id=revision.id)
    audit.record(tx, caller, scope.id, "change.propose", title, task.id, approvalId=approval_id)
    return task.id, approval_id


def _supersede_requests_for(tx: Transaction, asset: Asset, superseder_id: str) -> None:
    for older in tx.records(
        Approval,
        "SELECT a.* FROM revisions r JOIN approval_items ON revision_id = r.id JOIN approvals a ON a.id = approval_id "
        "WHERE asset_id = ? AND status = 'pending'",
        asset.id,
    ):
        tx.run("UPDATE approvals SET status = 'superseded' WHERE id = ?", older.id)
        drop_items(tx, older, "superseded")
        task = tasks.get(tx, older.task_id)
        tasks.announce(tx, task, "approval.superseded", approvalId=older.id, supersededBy=superseder_id)
        tasks.move(tx, task, Phase.CANCELLED, reason="superseded")
