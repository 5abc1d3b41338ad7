"""Finding providers, and what people see of them."""

from typing import Annotated, NotRequired, TypedDict

from store import shapes
from store.assets import inventory, records
from store.assets.inventory import AssetView
from store.assets.records import Asset
from store.credentials.rule import Mode
from store.database import Reader
from store.errors import Code, HubError, not_found
from store.identity.callers import Caller
from store.identity.roles import Action
from store.jsontext import Json, JsonObject
from store.providers import drift, pinned, registration
from store.providers.declaration import Declaration
from store.providers.drift import DriftView
from store.providers.pinned import Governance, Provider


class CredentialKind(TypedDict):
    mode: Mode
    personal: bool


class _ForAdministrators(TypedDict, total=False):
    drift: DriftView | None


class ProviderView(AssetView, _ForAdministrators):
    profile: str | None
    toolCount: int
    credential: CredentialKind | None


class PinnedTool(Governance):
    name: str
    description: Json  # as the upstream gave it


class ProviderRevision(registration.ProfileReview):
    revisionId: str
    declaration: NotRequired[Annotated[JsonObject, Declaration]]
    tools: NotRequired[list[PinnedTool]]


class ProviderDetail(ProviderView):
    approved: ProviderRevision | None
    proposed: ProviderRevision | None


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


def listed(db: Reader, caller: Caller, scope_name: str | None) -> list[ProviderView]:
    return [_summary(db, caller, asset) for asset in _readable(db, caller, scope_name)]


def detail(db: Reader, caller: Caller, asset: Asset) -> ProviderDetail:
    """`approved` and `proposed` describe those revisions. Only administrators see a command or an address."""
    sql = "SELECT id FROM revisions WHERE asset_id = ? AND state = 'draft' ORDER BY number DESC"
    draft_id = db.value(sql, asset.id)
    return {
        **_summary(db, caller, asset),
        "approved": _revision(db, caller, asset.revision_id) if asset.revision_id else None,
        "proposed": _revision(db, caller, draft_id) if draft_id else None,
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


def _summary(db: Reader, caller: Caller, asset: Asset) -> ProviderView:
    shown, managed = inventory.view(db, asset), _ForAdministrators()
    if asset.revision_id is None:
        return {**shown, "profile": None, "toolCount": 0, "credential": None, **managed}
    provider = pinned.provider(db, asset.revision_id)
    rule = provider.declaration.credential
    if caller.may(Action.MANAGE, asset.scope_id):
        managed["drift"] = drift.view(db, provider) if drift.of(db, asset.id).since else None
    return {
        **shown,
        "profile": provider.profile,
        "toolCount": len(pinned.tools(db, provider.revision_id)),
        "credential": {"mode": rule.mode, "personal": rule.personal} if provider.credential_id else None,
        **managed,
    }


def _revision(db: Reader, caller: Caller, revision_id: str) -> ProviderRevision:
    provider = pinned.provider(db, revision_id)
    if not may_see(db, caller, provider):
        return {"revisionId": revision_id}
    shown: ProviderRevision = {
        "revisionId": revision_id,
        "declaration": shapes.dump(provider.declaration),
        "tools": [
            {"name": name, "description": tool.definition.get("description"), **tool.governance}
            for name, tool in pinned.tools(db, revision_id).items()
        ],
    }
    if caller.may(Action.MANAGE, provider.scope_id):
        return {**shown, **registration.review(db, records.revision(db, revision_id))}
    return shown
