"""Proposing a provider: its profile's digest, its declaration and its tools, pinned as they were found."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypedDict

from store import shapes
from store.assets import changes, records
from store.assets.changes import Proposal
from store.assets.records import Item, Revision
from store.credentials import slots
from store.credentials.proposals import Draft
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity import host_names
from store.identity.callers import Caller
from store.identity.scopes import Scope
from store.jsontext import JsonObject
from store.profiles import Profile, Profiles
from store.providers import comparison, drift, pinned
from store.providers.comparison import Change
from store.providers.pinned import Provider


def is_usable(profile: Profile, scope: Scope) -> bool:
    return host_names.admit(profile.scopes, host_names.of(scope))


def forbidden(profile: str, scope: Scope) -> HubError:
    message = (
        f"No profile {profile!r} is open to the scope {scope.name}. The host's operator writes profiles."
    )
    return HubError(Code.SOURCE_FORBIDDEN, message)


def profile_change(profiles: Profiles, provider: Provider, scope: Scope) -> Change | None:
    """How the operator's file differs from the copy that the revision runs from."""
    try:
        profile = profiles.read(provider.profile)
    except HubError:
        return Change.UNREADABLE
    if not is_usable(profile, scope):
        return Change.CLOSED
    return None if profile.digest == provider.profile_digest else Change.EDITED


class ProfileReview(TypedDict, total=False):
    profile: JsonObject
    replacedProfile: JsonObject


def review(db: Reader, revision: Revision) -> ProfileReview:
    """What the digest in a manifest stands for. It is for those who decide, and is not stored with it."""
    named, running_id = revision.manifest["profile"], records.asset(db, revision.asset_id).revision_id
    shown = ProfileReview(profile=_spelled_out(db, named))
    if revision.state == "draft" and running_id:
        running = records.revision(db, running_id).manifest["profile"]
        if running != named:
            shown["replacedProfile"] = _spelled_out(db, running)
    return shown


def _spelled_out(db: Reader, named: JsonObject) -> JsonObject:
    try:
        return named | Profiles(db.folder.profiles).approved(named["digest"]).settings()
    except HubError as error:
        return named | {"error": error.message}


def item(db: Reader, draft: Draft, credential_id: str | None, provides: JsonObject) -> Item:
    tools = sorted(provides["tools"], key=lambda tool: tool["name"])
    # The approved rule for a tool that has gone stays, for the day that it comes back.
    running = _approved(db, draft)
    known = {tool["name"] for tool in tools}.union(running.declaration.tools if running else ())
    if unknown := sorted(draft.declaration.tools.keys() - known):
        message = f"The declaration names tools that this server does not have: {', '.join(unknown)}."
        raise HubError(Code.INVALID_PAYLOAD, message)
    manifest = {
        "schema": "hub-provider/1",
        "transport": draft.profile.transport,
        "profile": {"name": draft.profile.name, "digest": draft.profile.digest},
        "credentials": [credential_id] if credential_id else [],
        "credentialMode": credential_id and draft.declaration.credential.mode,
        "declaration": shapes.dump(draft.declaration),
        "provides": provides | {"tools": tools},
        **draft.declaration.effects(tools),
    }
    return Item(pinned.KIND, draft.name, manifest)


def propose(tx: Transaction, caller: Caller, draft: Draft, provider: Item) -> Proposal:
    """The listing behind the proposal is also news about the running revision, if it came the same way."""
    running, manifest = _approved(tx, draft), provider.manifest
    if running and (running.profile_digest, running.credential_id) == (
        draft.profile.digest,
        pinned.credential_of(manifest),
    ):
        approved = records.revision(tx, running.revision_id).manifest["provides"]["tools"]
        drift.note_tools(tx, running, comparison.compare(approved, manifest["provides"]["tools"]))
    proposal = changes.propose(tx, caller, draft.scope, f"Provider {draft.name}", [provider])
    slots.prune(tx, proposal["assets"][0]["id"])
    return proposal


def rehearse(tx: Transaction, rule: Callable[[], object]) -> None:
    """Raise whatever the rule would refuse with, and keep nothing of it."""

    def undone(_: Transaction) -> None:
        rule()
        raise _Rehearsed

    with suppress(_Rehearsed):
        tx.attempt(undone)


class _Rehearsed(Exception):  # noqa: N818
    pass


def _approved(db: Reader, draft: Draft) -> Provider | None:
    asset = records.named(db, draft.scope.id, pinned.KIND, draft.name)
    return pinned.provider(db, asset.revision_id) if asset and asset.revision_id else None
