"""Proposing a provider: its profile's digest, its declaration and its tools, pinned as they were found."""

from collections.abc import Sequence

from store import shapes
from store.assets import changes, records
from store.assets.records import Item
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.identity.people import FIRST_TENANT, ROOT_SCOPE
from store.identity.scopes import Scope
from store.jsontext import JsonObject
from store.profiles import Profile
from store.providers import pinned
from store.providers.declaration import Declaration
from store.providers.pinned import Provider


def require_usable(profile: Profile, scope: Scope) -> None:
    """A profile serves the scopes that it names, by default the root. Another tenant's go as tenant/scope."""
    own_names = {f"{scope.tenant}/{scope.name}".lower()}
    if scope.tenant == FIRST_TENANT:
        own_names.add(scope.name.lower())
    if own_names.isdisjoint(name.lower() for name in profile.scopes or [ROOT_SCOPE]):
        raise forbidden(profile.name, scope)


def forbidden(profile: str, scope: Scope) -> HubError:
    message = (
        f"No profile {profile!r} is open to the scope {scope.name}. The host's operator writes profiles."
    )
    return HubError(Code.SOURCE_FORBIDDEN, message)


def approved(db: Reader, scope: Scope, name: str) -> Provider | None:
    asset = records.named(db, scope.id, pinned.KIND, name)
    return pinned.provider(db, asset.revision_id) if asset and asset.revision_id else None


def item(
    name: str,
    profile: Profile,
    declaration: Declaration,
    credential_id: str | None,
    tools: Sequence[JsonObject],
) -> Item:
    if unknown := sorted(declaration.tools.keys() - {tool["name"] for tool in tools}):
        message = f"The declaration names tools that this server does not have: {', '.join(unknown)}."
        raise HubError(Code.INVALID_PAYLOAD, message)
    manifest = {
        "schema": "hub-provider/1",
        "transport": "stdio" if profile.command else "streamable-http",
        "profile": {"name": profile.name, "digest": profile.digest},
        "credentialId": credential_id,
        "declaration": shapes.dump(declaration),
        "provides": {"tools": sorted(tools, key=lambda tool: tool["name"])},
    }
    return Item(pinned.KIND, name, manifest)


def propose(tx: Transaction, caller: Caller, scope: Scope, provider: Item) -> JsonObject:
    return changes.propose(tx, caller, scope, f"Provider {provider.name}", [provider])
