"""A request as its reviewer reads it. These queries are as long as the request is large: run them in a thread."""

from collections.abc import Mapping
from typing import TypedDict

from store import blobs
from store.assets import approvals, changes, diffs, eligibility, inventory, kinds, records
from store.assets.approvals import Approval, ApprovalView, Filter
from store.assets.diffs import Comparison, FileDiff, TextDiff
from store.assets.eligibility import Blocker
from store.assets.inventory import OwnedAsset, RevisionView
from store.assets.records import Asset, Revision
from store.database import Reader
from store.errors import not_found
from store.identity.callers import Caller, name_of
from store.identity.roles import Action
from store.jsontext import Raw
from store.tasks import executions
from store.tasks import records as tasks


class RevisionDiff(TypedDict):
    base: int
    to: int
    manifest: TextDiff
    files: list[FileDiff]


class _ForReviewers(TypedDict, total=False):
    explanation: Mapping[str, object]
    changes: RevisionDiff


class ApprovalItem(OwnedAsset, RevisionView, _ForReviewers):
    """An asset, with the revision of it that is to be decided."""


class Eligibility(TypedDict):
    mayDecide: bool
    decisionMode: str | None


class ApprovalSummary(ApprovalView):
    eligibility: Eligibility


class _Execution(TypedDict, total=False):
    tool: str | None
    arguments: Raw


class ApprovalDetail(ApprovalSummary, _Execution):
    deciders: list[str]
    blockedBy: list[Blocker]
    items: list[ApprovalItem]


def listed(db: Reader, caller: Caller, wanted: Filter) -> list[ApprovalSummary]:
    return [_summary(db, caller, approval) for approval in approvals.visible(db, caller, wanted)]


def detail(db: Reader, caller: Caller | None, approval: Approval) -> ApprovalDetail:
    """With no `caller`, the host's operator reads it."""
    comparison = Comparison(db)
    items = [
        _item(db, caller, approval, revision, comparison) for revision in approvals.items(db, approval.id)
    ]
    pending = approval.status == "pending"
    return {
        **_summary(db, caller, approval),
        "deciders": [name_of(db, person_id) for person_id in eligibility.deciders(db, approval) if pending],
        "blockedBy": eligibility.blockers(db, approval) if pending else [],
        "items": items,
        **_execution(db, approval),
    }


def between(
    db: Reader, caller: Caller, asset_id: str, base: int | None, to: int | None, path: str | None
) -> RevisionDiff:
    """By default the newest revision, against the one that was approved before it. Revision 0 is nothing."""
    asset = inventory.readable(db, caller, asset_id)
    after = _numbered(db, asset, to)
    before = _approved_before(db, after) if base is None else _numbered(db, asset, base) if base else None
    if not all(inventory.may_see(caller, asset, revision) for revision in (before, after) if revision):
        raise not_found("such revision")
    comparison = Comparison(db, diffs.TEXT_OF_ONE_FILE if path else diffs.TEXT_PER_REPLY)
    return _diff(comparison, before, after, path)


def _summary(db: Reader, caller: Caller | None, approval: Approval) -> ApprovalSummary:
    mode = None
    if caller and approval.status == "pending" and caller.may(Action.DECIDE, approval.scope_id):
        mode = eligibility.mode_of(db, caller.id, approval)
    return {
        **approvals.view(db, approval),
        "eligibility": {"mayDecide": mode is not None, "decisionMode": mode},
    }


def _item(
    db: Reader, caller: Caller | None, approval: Approval, revision: Revision, comparison: Comparison
) -> ApprovalItem:
    asset = records.asset(db, revision.asset_id)
    kind, item = kinds.of(asset), _ForReviewers()
    if caller is None or caller.may(Action.DECIDE, asset.scope_id):
        item["explanation"] = kind.explain(db, revision)
    waits = approval.status == "pending"
    running = records.revision(db, asset.revision_id) if asset.revision_id else None
    before = running if waits else _approved_before(db, revision)
    seen = all(inventory.may_see(caller, asset, shown) for shown in (before, revision) if shown)
    if approval.action == changes.ACTION and seen:
        item["changes"] = _diff(comparison, before, revision)
        if waits and kind.in_force:
            item["changes"]["manifest"] = diffs.of_manifests(
                kind.in_force(db, asset, revision), revision.manifest
            )
    return {**inventory.view(db, asset), **inventory.revision_view(db, caller, asset, revision), **item}


def _diff(
    comparison: Comparison, before: Revision | None, after: Revision, path: str | None = None
) -> RevisionDiff:
    old, new = (
        [file for file in files if path in (None, file.path)]
        for files in (before.files if before else [], after.files)
    )
    return {
        "base": before.number if before else 0,
        "to": after.number,
        "manifest": diffs.of_manifests(before.manifest if before else {}, after.manifest),
        "files": comparison.files(old, new),
    }


def _execution(db: Reader, approval: Approval) -> _Execution:
    """The exact arguments, as long as they are the ones that this request is about."""
    if approval.action != executions.ACTION:
        return {}
    task = tasks.get(db, approval.task_id)
    if task.input_revision_id != approval.input_revision_id or approval.status != "pending":
        return {"tool": task.tool}
    return {"tool": task.tool, "arguments": Raw(blobs.read(db.folder, tasks.input_of(db, task)))}


def _numbered(db: Reader, asset: Asset, number: int | None) -> Revision:
    sql = "SELECT * FROM revisions WHERE asset_id = ?1 AND (?2 IS NULL OR number = ?2) ORDER BY number DESC LIMIT 1"
    found = db.record(Revision, sql, asset.id, number)
    if found is None:
        raise not_found("such revision")
    return found


def _approved_before(db: Reader, revision: Revision) -> Revision | None:
    return db.record(
        Revision,
        "SELECT * FROM revisions WHERE asset_id = ? AND number < ? AND state = 'approved' ORDER BY number DESC LIMIT 1",
        revision.asset_id,
        revision.number,
    )
