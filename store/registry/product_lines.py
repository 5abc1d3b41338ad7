"""A product line: providers, hooks and primitives that are approved, removed and restored together."""

from collections.abc import Sequence
from typing import Literal

from attrs import Factory, evolve, frozen

from store.assets import approvals, inventory, records
from store.assets.records import Asset, Item, Revision
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.hooks.manifests import Language, Order, ToolPatterns
from store.hooks.points import Point
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import Scope
from store.providers import naming, pinned
from store.providers.declaration import Declaration
from store.registry import imports
from store.registry.imports import Import, ImportReceipt
from store.registry.primitives import DRAFTS, PRODUCT_LINE
from store.shapes import Line, Name, Paragraph


@frozen
class Instance:
    """One provider. Several instances of a package each need a name and an alias."""

    package: Name
    profile: Name
    name: Name | None = None
    prefix: Name | None = None  # the package's own
    declaration: Declaration = Factory(Declaration)


@frozen
class Handler:
    name: Name
    event: Point
    handler: Line  # its path in the line's folder
    language: Language
    tools: ToolPatterns = ()
    order: Order = 100


@frozen
class Manifest:
    schema: Literal["product-line/1"]
    name: Name
    version: Line | None = None
    description: Paragraph | None = None
    prefix: Name | None = None  # the default for all its tools
    tools: tuple[Instance, ...] = ()
    hooks: tuple[Handler, ...] = ()

    def declaration_of(self, instance: Instance) -> Declaration:
        """With the alias that its tools go by."""
        stated = instance.declaration.alias or self.prefix or instance.prefix
        return evolve(instance.declaration, alias=stated or instance.package.replace("-", "_"))


def item(manifest: Manifest, members: Sequence[Item]) -> Item:
    """It names each member's SHA, so that a change to any of them is a new revision of the line."""
    fields = {
        "schema": manifest.schema,
        "name": manifest.name,
        "version": manifest.version or "",
        "description": manifest.description or "",
        "items": [
            {"kind": one.kind, "name": one.name, "digest": one.sha256}
            for one in members
            if one.kind not in DRAFTS
        ],
    }
    return Item(PRODUCT_LINE, manifest.name, fields)


class LineReceipt(ImportReceipt):
    restored: bool


def install(tx: Transaction, caller: Caller, scope: Scope, name: str, batch: Import) -> LineReceipt:
    """A removed line that comes again as it was approved needs no new decision, only an administrator."""
    reply = imports.record(tx, caller, scope, batch)
    _require_distinct_tools(tx, str(reply["approvalId"]))
    line = records.named(tx, scope.id, PRODUCT_LINE, name)
    is_back = (
        line is not None
        and line.state == "disabled"
        and records.revision(tx, str(line.revision_id)).sha256 == batch.items[-1].sha256
    )
    if line and is_back:
        caller.require(Action.MANAGE, scope.id)
        inventory.set_state(tx, caller, line, "running")
    return {**reply, "restored": is_back}


def hide(tx: Transaction, line: Asset) -> None:
    _hide(tx, line, _members(tx, line.revision_id))


def restore(tx: Transaction, line: Asset) -> None:
    _restore(tx, line, _members(tx, line.revision_id))


def update(tx: Transaction, line: Asset, revision: Revision) -> None:
    """`line` is as it was before this revision. What the revision no longer holds is hidden."""
    members = _members(tx, revision.id)
    _hide(tx, line, _members(tx, line.revision_id) - members)
    _restore(tx, line, members)


def _require_distinct_tools(db: Reader, approval_id: str) -> None:
    """Each provider is checked against those that run; these are checked against each other."""
    holders: dict[str, str] = {}
    for revision in approvals.items(db, approval_id):
        asset = records.asset(db, revision.asset_id)
        for tool in pinned.tools(db, revision.id) if asset.kind == pinned.KIND else ():
            if (other := holders.setdefault(naming.flat(tool), asset.name)) != asset.name:
                message = f"{other} and {asset.name} would both have the tool {tool}. Give one an alias."
                raise HubError(Code.TOOL_NAME_CONFLICT, message, tool=tool)


def _members(db: Reader, revision_id: str | None) -> set[tuple[str, str]]:
    listed = records.revision(db, revision_id).manifest["items"] if revision_id else []
    return {(one["kind"], one["name"]) for one in listed}


def _hide(tx: Transaction, line: Asset, members: set[tuple[str, str]]) -> None:
    """Those that are running, unless another running line holds them too."""
    sql = "SELECT revision_id FROM assets WHERE scope_id = ? AND kind = ? AND state = 'running' AND id <> ?"
    others = [_members(tx, other) for other in tx.values(sql, line.scope_id, PRODUCT_LINE, line.id)]
    found = (records.named(tx, line.scope_id, *member) for member in sorted(members.difference(*others)))
    for asset in (asset for asset in found if asset and asset.state == "running"):
        inventory.set_state(tx, None, asset, "disabled")
        tx.run("INSERT OR IGNORE INTO hidden_members VALUES (?)", asset.id)


def _restore(tx: Transaction, line: Asset, members: set[tuple[str, str]]) -> None:
    """What a removal hid comes back. What an administrator disabled by itself stays so."""
    sql = "SELECT a.* FROM hidden_members JOIN assets a ON a.id = asset_id WHERE scope_id = ?"
    for asset in tx.records(Asset, sql, line.scope_id):
        if (asset.kind, asset.name) in members:
            inventory.set_state(tx, None, asset, "running")
            tx.run("DELETE FROM hidden_members WHERE asset_id = ?", asset.id)
