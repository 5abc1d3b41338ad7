"""The durable record of how providers differ from their approved revisions."""

from collections.abc import Mapping
from typing import TypedDict

from attrs import frozen

from store import audit, outbox
from store.assets import records
from store.assets.records import Revision
from store.database import Reader, Transaction, cached
from store.identity.scopes import EVERYONE
from store.ids import Timestamp, rfc3339
from store.jsontext import JsonObject
from store.providers import comparison, pinned
from store.providers.comparison import Change
from store.providers.pinned import Provider, Tool


@frozen
class Drift:
    tools: Mapping[str, Change]  # by the upstream's own name
    profile: Change | None
    since: int | None

    def withholds(self, tool: Tool) -> bool:
        """Prompts and resources are not compared, so only a closed profile takes those away."""
        change = self.tools.get(tool.definition["name"]) if tool.method == pinned.CALL_TOOL else None
        return self.profile is Change.CLOSED or change in comparison.WITHHOLDING

    @property
    def needs_attention(self) -> bool:
        return self.profile is not None or any(
            change is not Change.REWORDED for change in self.tools.values()
        )


@cached("drift")
def of(db: Reader, provider_id: str) -> Drift:
    rows = db.rows("SELECT subject, name, change, noticed_at FROM drift WHERE provider_id = ?", provider_id)
    return Drift(
        {row["name"]: Change(row["change"]) for row in rows if row["subject"] == "tool"},
        next((Change(row["change"]) for row in rows if row["subject"] == "profile"), None),
        min((row["noticed_at"] for row in rows), default=None),
    )


class ToolChange(TypedDict):
    name: str
    change: Change


class DriftView(TypedDict):
    since: Timestamp | None
    profile: Change | None
    tools: list[ToolChange]
    withheld: list[str]


def of_scope(db: Reader, scope_id: str) -> list[JsonObject]:
    """The running providers that need an administrator's attention."""
    revision_ids = db.values(
        "SELECT revision_id FROM assets WHERE id IN (SELECT provider_id FROM drift) "
        "AND +scope_id = ? AND state = 'running' ORDER BY name",
        scope_id,
    )
    return [
        {"providerId": provider.id, "provider": provider.name, **view(db, provider)}
        for provider in (pinned.provider(db, revision_id) for revision_id in revision_ids)
        if of(db, provider.id).needs_attention
    ]


def view(db: Reader, provider: Provider) -> DriftView:
    drift = of(db, provider.id)
    return {
        "since": rfc3339(drift.since),
        "profile": drift.profile,
        "tools": [{"name": name, "change": change} for name, change in sorted(drift.tools.items())],
        "withheld": [
            name for name, tool in pinned.tools(db, provider.revision_id).items() if drift.withholds(tool)
        ],
    }


def tool_changes(db: Reader, provider: Provider, found: Mapping[str, Change]) -> dict[str, Change]:
    """What to record after a listing that differed from the pinned one as `found` says."""
    hidden = {name for name, rule in provider.declaration.tools.items() if rule.hidden}
    changes = {name: change for name, change in found.items() if name not in hidden}
    if not provider.declaration.credential.per_caller:
        return changes
    # That one person is not shown a tool says nothing about it, for better or worse.
    earlier = of(db, provider.id).tools
    unseen = {name for name, change in changes.items() if change is Change.REMOVED}
    return {
        name: earlier[name] if name in unseen else change
        for name, change in changes.items()
        if name in earlier or name not in unseen
    }


def note_tools(tx: Transaction, provider: Provider, found: Mapping[str, Change]) -> None:
    _note(tx, provider, "tool", tool_changes(tx, provider, found))


def is_news(db: Reader, provider: Provider, change: Change | None) -> bool:
    """A profile that cannot be read opens nothing that was closed."""
    known = of(db, provider.id).profile
    return change != known and (known, change) != (Change.CLOSED, Change.UNREADABLE)


def note_profile(tx: Transaction, provider: Provider, change: Change | None) -> None:
    if is_news(tx, provider, change):
        _note(tx, provider, "profile", {provider.profile: change} if change else {})


def settle(tx: Transaction, revision: Revision) -> None:
    """An approved revision answers for what was known when it was proposed, and not for what came later."""
    tx.run(
        "DELETE FROM drift WHERE provider_id = ? AND noticed_at <= ?", revision.asset_id, revision.created_at
    )


def _note(tx: Transaction, provider: Provider, subject: str, changes: Mapping[str, Change]) -> None:
    if records.asset(tx, provider.id).revision_id != provider.revision_id:
        return
    place = (provider.id, subject)
    rows = tx.rows("SELECT name, change FROM drift WHERE provider_id = ? AND subject = ?", *place)
    recorded = {name: Change(change) for name, change in rows}
    if recorded == changes:
        return
    before = of(tx, provider.id)
    for name, _ in recorded.items() - changes.items():
        tx.run("DELETE FROM drift WHERE provider_id = ? AND subject = ? AND name = ?", *place, name)
    for name, change in changes.items() - recorded.items():
        tx.insert(
            "drift", provider_id=provider.id, subject=subject, name=name, change=change, noticed_at=tx.now
        )
    drifted = of(tx, provider.id).needs_attention
    if drifted or before.needs_attention:
        what = "provider.drifted" if drifted else "provider.restored"
        facts = {"assetId": provider.id, "withheld": len(view(tx, provider)["withheld"])}
        outbox.append(tx, what, provider.scope_id, EVERYONE, None, None, **facts)
        audit.record(tx, None, provider.scope_id, what, provider.name, None, **facts)
