"""Who may decide a request, and what keeps it from being approved."""

from typing import TypedDict

from store.assets import approvals, changes, kinds, records
from store.assets.approvals import Approval
from store.database import Reader
from store.identity import people, policy


def decides_own(db: Reader, person_id: str, scope_id: str) -> bool:
    """Whether this administrator may decide their own requests."""
    return not policy.of(db, scope_id).two_person_rule or people.administrators(db, scope_id) == [person_id]


def mode_of(db: Reader, person_id: str, approval: Approval) -> str | None:
    """How this administrator's decision would be recorded, or None if they may not make it."""
    if person_id != approval.applicant_id:
        return "independent"
    return "self" if decides_own(db, person_id, approval.scope_id) else None


def deciders(db: Reader, approval: Approval) -> list[str]:
    """The administrators who could sign in and decide it now."""
    present = people.present_administrators(db, approval.scope_id)
    return [person_id for person_id in present if mode_of(db, person_id, approval)]


class Blocker(TypedDict):
    kind: str
    name: str
    state: str
    neededBy: str


def blockers(db: Reader, approval: Approval) -> list[Blocker]:
    """What the items reference that is neither approved nor in the same set."""
    if approval.action != changes.ACTION:
        return []
    items = [
        (records.asset(db, revision.asset_id), revision) for revision in approvals.items(db, approval.id)
    ]
    in_set = {(asset.kind, asset.name) for asset, _ in items}
    found = []
    for asset, revision in items:
        for needed in kinds.of(asset).needs(db, asset, revision):
            if needed in in_set:
                continue
            other = records.named(db, asset.scope_id, *needed)
            if other is None or other.state not in ("approved", "running"):
                state = other.state if other else "absent"
                by = f"{asset.kind} {asset.name}"
                found.append(Blocker(kind=needed.kind, name=needed.name, state=state, neededBy=by))
    return found
