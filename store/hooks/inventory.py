"""Proposing hooks and listing them."""

from fnmatch import fnmatchcase

from store.assets import changes, inventory, records
from store.assets.changes import Proposal
from store.assets.inventory import AssetView
from store.assets.records import Item
from store.database import Reader, Transaction
from store.hooks import manifests
from store.hooks.manifests import Language, Manifest
from store.hooks.points import Point
from store.identity.callers import Caller
from store.identity.roles import Action
from store.providers import catalog
from store.shapes import parse


class HookProposal(Proposal):
    warnings: list[str]


class HookView(AssetView):
    """With what its approved revision guards, if it has one."""

    event: Point | None
    order: int | None
    tools: list[str] | None
    language: Language | None


def propose(tx: Transaction, caller: Caller, scope_name: str | None, hook: Item) -> HookProposal:
    """A hook may be approved before its tools are, so a name that fits none is only a warning."""
    scope, manifest = caller.scope(scope_name, Action.PROPOSE), parse(Manifest, hook.manifest)
    reached = [
        tool.name.lower()
        for tool in catalog.running(tx, caller.tenant_id).values()
        if tool.provider.scope_id == scope.id
        and catalog.is_open_to(tool, caller.name, caller.grants[scope.id].role)
        and (not manifest.event.verifies or manifest.event in tool.rule.verify.points)
    ]
    mapped = f" that is mapped onto {manifest.event}" if manifest.event.verifies else ""
    warnings = [
        f"{pattern} names no tool of yours{mapped}, so it may guard nothing yet."
        for pattern in manifest.tools
        if not any(fnmatchcase(name, pattern) for name in reached)
    ]
    return {**changes.propose(tx, caller, scope, f"Hook {hook.name}", [hook]), "warnings": warnings}


def listed(db: Reader, caller: Caller, scope_name: str | None) -> list[HookView]:
    return [_view(db, asset) for asset in inventory.listed(db, caller, scope_name, manifests.KIND)]


def _view(db: Reader, asset: AssetView) -> HookView:
    revision_id = records.asset(db, asset["id"]).revision_id
    said = (records.revision(db, revision_id).manifest if revision_id else {}).get
    return {
        **asset,
        "event": said("event"),
        "order": said("order"),
        "tools": said("tools"),
        "language": said("language"),
    }
