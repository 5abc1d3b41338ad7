"""An approved provider takes its tools' names, which are unique in the tenant."""

from store.assets.kinds import Kind
from store.assets.records import Asset, Revision
from store.credentials import slots
from store.database import Transaction
from store.errors import Code, HubError
from store.hooks import declared
from store.identity import scopes
from store.profiles import Profiles
from store.providers import drift, naming, pinned, registration
from store.providers.comparison import Change
from store.signals import ProviderRetired


def _check(tx: Transaction, asset: Asset, revision: Revision) -> None:
    scope, provider = scopes.get(tx, asset.scope_id), pinned.provider(tx, revision.id)
    if registration.profile_change(Profiles(tx.folder.profiles), provider, scope) is Change.CLOSED:
        raise registration.forbidden(provider.profile, scope)
    for name, tool in pinned.tools(tx, revision.id).items():
        tool.validator  # noqa: B018 - compiling the schema refuses one that cannot be used
        holder = tx.value(
            "SELECT provider_id FROM tool_names WHERE tenant_id = ? AND flat_name = ?",
            scope.tenant_id,
            naming.flat(name),
        )
        if holder not in (None, asset.id) or naming.is_reserved(name):
            message = f"The tool name {name} is taken. Give the provider another name, or an alias in its declaration."
            raise HubError(Code.TOOL_NAME_CONFLICT, message, tool=name)
    declared.check(tx, revision)


def _apply(tx: Transaction, asset: Asset, revision: Revision) -> None:
    tenant_id = scopes.get(tx, asset.scope_id).tenant_id
    tx.run("DELETE FROM tool_names WHERE provider_id = ?", asset.id)
    for name in pinned.tools(tx, revision.id):
        tx.insert("tool_names", tenant_id=tenant_id, flat_name=naming.flat(name), provider_id=asset.id)
    drift.settle(tx, revision)
    slots.prune(tx, asset.id)
    _stop(tx, asset)


def _start(tx: Transaction, asset: Asset) -> None:
    """Nobody watched the profile while the provider was disabled."""
    provider, scope = pinned.provider(tx, str(asset.revision_id)), scopes.get(tx, asset.scope_id)
    drift.note_profile(
        tx, provider, registration.profile_change(Profiles(tx.folder.profiles), provider, scope)
    )


def _stop(tx: Transaction, asset: Asset) -> None:
    tx.signal(ProviderRetired(asset.id))


def _readers(revision: Revision) -> list[str] | None:
    readers: list[str] | None = revision.manifest["declaration"].get("readers")
    return readers


KINDS = [
    Kind(
        pinned.KIND,
        _check,
        _apply,
        _stop,
        _start,
        needs=declared.originals,
        readers=_readers,
        explain=registration.review,
    )
]
