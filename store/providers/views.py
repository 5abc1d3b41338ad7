"""Finding providers, and what people see of them."""

from store import shapes
from store.assets import inventory, records
from store.assets.records import Asset
from store.database import Reader
from store.errors import Code, HubError, not_found
from store.identity.callers import Caller
from store.identity.roles import Action
from store.jsontext import JsonObject
from store.providers import drift, pinned, registration
from store.providers.pinned import Provider


def readable(db: Reader, caller: Caller, id_or_name: str, scope_name: str | None) -> Asset:
    found = [asset for asset in _readable(db, caller, scope_name) if id_or_name in (asset.id, asset.name)]
    found = [asset for asset in found if asset.id == id_or_name] or found
    if not found:
        raise not_found("such provider")
    if len(found) > 1:
        raise HubError(
            Code.INVALID_PAYLOAD, "Several of your scopes have a provider of that name. Name the scope."
        )
    return found[0]


def approved(db: Reader, caller: Caller, id_or_name: str, scope_name: str | None) -> Provider:
    asset = readable(db, caller, id_or_name, scope_name)
    if asset.revision_id is None:
        raise HubError(Code.SOURCE_NOT_APPROVED, f"No revision of {asset.name} has been approved.")
    return pinned.provider(db, asset.revision_id)


def approved_in(db: Reader, scope_id: str) -> list[Provider]:
    return [pinned.provider(db, asset.revision_id) for asset in _in_scope(db, scope_id) if asset.revision_id]


def listed(db: Reader, caller: Caller, scope_name: str | None) -> list[JsonObject]:
    return [_summary(db, caller, asset) for asset in _readable(db, caller, scope_name)]


def detail(db: Reader, caller: Caller, asset: Asset) -> JsonObject:
    """`approved` and `proposed` describe those revisions. Only administrators see a command or an address."""
    sql = "SELECT id FROM revisions WHERE asset_id = ? AND state = 'draft' ORDER BY number DESC"
    draft_id = db.value(sql, asset.id)
    revision_ids = {"approved": asset.revision_id, "proposed": draft_id}
    return _summary(db, caller, asset) | {
        key: revision_id and _revision(db, caller, revision_id) for key, revision_id in revision_ids.items()
    }


def may_see(db: Reader, caller: Caller, provider: Provider) -> bool:
    """Whether this revision's declaration and tools are open to the caller."""
    return inventory.may_see(
        caller, records.asset(db, provider.id), records.revision(db, provider.revision_id)
    )


def _readable(db: Reader, caller: Caller, scope_name: str | None) -> list[Asset]:
    return [asset for scope in caller.scopes(scope_name) for asset in _in_scope(db, scope.id)]


def _in_scope(db: Reader, scope_id: str) -> list[Asset]:
    return db.records(
        Asset, "SELECT * FROM assets WHERE scope_id = ? AND kind = ? ORDER BY name", scope_id, pinned.KIND
    )


def _summary(db: Reader, caller: Caller, asset: Asset) -> JsonObject:
    shown = inventory.view(db, asset) | {"profile": None, "toolCount": 0, "credential": None}
    if asset.revision_id is None:
        return shown
    provider = pinned.provider(db, asset.revision_id)
    rule = provider.declaration.credential
    shown |= {
        "profile": provider.profile,
        "toolCount": len(pinned.tools(db, provider.revision_id)),
        "credential": provider.credential_id and {"mode": rule.mode, "personal": rule.personal},
    }
    if caller.may(Action.MANAGE, asset.scope_id):
        shown["drift"] = drift.of(db, asset.id).since and drift.view(db, provider)
    return shown


def _revision(db: Reader, caller: Caller, revision_id: str) -> JsonObject:
    provider = pinned.provider(db, revision_id)
    if not may_see(db, caller, provider):
        return {"revisionId": revision_id}
    shown = {
        "revisionId": revision_id,
        "declaration": shapes.dump(provider.declaration),
        "tools": [
            {"name": name, "description": tool.definition.get("description")} | tool.governance
            for name, tool in pinned.tools(db, revision_id).items()
        ],
    }
    if caller.may(Action.MANAGE, provider.scope_id):
        shown |= registration.review(db, records.revision(db, revision_id))
    return shown
