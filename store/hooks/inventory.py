"""Proposing hooks and listing them."""

from fnmatch import fnmatchcase

from store.assets import changes, inventory, records
from store.assets.records import Item
from store.database import Reader, Transaction
from store.hooks import manifests
from store.hooks.manifests import Manifest
from store.identity.callers import Caller
from store.identity.roles import Action
from store.jsontext import JsonObject
from store.providers import catalog
from store.shapes import parse

_SHOWN = ("event", "order", "tools", "language")


def propose(tx: Transaction, caller: Caller, scope_name: str | None, hook: Item) -> JsonObject:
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
    return changes.propose(tx, caller, scope, f"Hook {hook.name}", [hook]) | {"warnings": warnings}


def listed(db: Reader, caller: Caller, scope_name: str | None) -> list[JsonObject]:
    """Each with what its approved revision guards."""
    return [
        view | _guarded(db, view["id"]) for view in inventory.listed(db, caller, scope_name, manifests.KIND)
    ]


def _guarded(db: Reader, asset_id: str) -> JsonObject:
    revision_id = records.asset(db, asset_id).revision_id
    manifest = records.revision(db, revision_id).manifest if revision_id else {}
    return {key: manifest.get(key) for key in _SHOWN}
