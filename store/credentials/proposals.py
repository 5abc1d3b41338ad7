"""Which credential a proposed revision names, and when an existing secret may go with it."""

import hmac
from urllib.parse import urlsplit

from attrs import frozen

from store import jsontext, shapes
from store.assets import records
from store.credentials import slots
from store.credentials.rule import Mode
from store.database import Reader
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import Scope
from store.ids import new_id
from store.profiles import Profile
from store.providers import catalog, pinned
from store.providers.declaration import Declaration
from store.providers.pinned import Provider
from store.vault import Vault


@frozen
class Draft:
    """A revision before its server has been asked for its tools."""

    scope: Scope
    name: str
    profile: Profile
    declaration: Declaration


def credential_id(
    db: Reader, caller: Caller, vault: Vault, draft: Draft, given: str | None, now: int
) -> str | None:
    """A new shared secret gets a new id, so it takes effect only with the revision that names it."""
    rule = draft.declaration.credential
    if rule.personal and rule.mode is Mode.SIGNED:
        raise HubError(Code.INVALID_PAYLOAD, 'A signed token already names its caller. Leave out "personal".')
    if rule.per_caller:
        return _lasting_id(draft)
    if given is not None:
        return _same_as_before(db, caller, vault, draft, given) or new_id("crd", now)
    if (running := _running(db, draft)) and running.credential_id:
        _require_may_send(db, caller, draft, running)
        return running.credential_id
    if rule.mode is not Mode.STATIC or draft.profile.wants_credential:
        what = "login" if rule.mode is Mode.OAUTH_LOGIN else "credential"
        message = f"The profile {draft.profile.name} needs a {what}. Give one."
        raise HubError(Code.SOURCE_LOGIN_EXPIRED, message, mode=rule.mode)
    return None


def may_try_plain_http(db: Reader, caller: Caller, draft: Draft, given: str | None) -> bool:
    """An exception that nobody has approved covers only a secret that comes with it, or an administrator."""
    running = _running(db, draft)
    approved = running is not None and running.declaration.allow_plain_http
    trusted = given is not None or caller.may(Action.MANAGE, draft.scope.id)
    return draft.declaration.allow_plain_http and (approved or trusted)


def _lasting_id(draft: Draft) -> str:
    """People's own credentials outlive a revision, but never follow a provider to another server."""
    profile = draft.profile
    addresses = (profile.url, profile.oauth_issuer, profile.oauth_token_url)
    servers = [urlsplit(address or "")[:2] for address in addresses]
    rule = shapes.dump(draft.declaration.credential)
    return f"crd_{jsontext.digest([draft.scope.id, draft.name, profile.name, servers, rule])[:25]}"


def _alike(db: Reader, draft: Draft) -> list[Provider]:
    """The revisions in play that use a credential in the same way, through a profile of the same name."""
    asset = records.named(db, draft.scope.id, pinned.KIND, draft.name)
    return [
        revision
        for revision in (slots.revisions_in_play(db, asset.id) if asset else [])
        if revision.profile == draft.profile.name
        and revision.declaration.credential == draft.declaration.credential
    ]


def _running(db: Reader, draft: Draft) -> Provider | None:
    approved = (
        each for each in _alike(db, draft) if records.asset(db, each.id).revision_id == each.revision_id
    )
    return next(approved, None)


def _same_as_before(db: Reader, caller: Caller, vault: Vault, draft: Draft, given: str) -> str | None:
    """Compared only with what this caller stored, so that nobody can test a guess at another's secret."""
    for earlier_id in filter(None, (revision.credential_id for revision in _alike(db, draft))):
        try:
            stored = slots.read(db, vault, slots.slot_of(earlier_id, draft.declaration.credential, caller.id))
        except HubError:  # sealed under a lost vault key
            continue
        if (
            stored
            and stored.set_by == caller.id
            and hmac.compare_digest(stored.secret.encode(), given.encode())
        ):
            return earlier_id
    return None


def _require_may_send(db: Reader, caller: Caller, draft: Draft, running: Provider) -> None:
    """Asking for the tools sends the secret, so a member may do it only where a call of theirs would."""
    if caller.may(Action.MANAGE, draft.scope.id):
        return
    if not catalog.is_reader(running, caller.name):
        cause = f"You are not among the readers of {draft.name}"
    elif running.id not in catalog.providers(db):
        cause = f"{draft.name} is disabled"
    elif running.profile_digest != draft.profile.digest:
        cause = f"The profile {draft.profile.name} was edited"
    else:
        return
    raise HubError(
        Code.FORBIDDEN_ACTION,
        f"{cause}, so only an administrator may send the stored credential. "
        f"Ask one to refresh {draft.name}, or give a credential of your own.",
        action=Action.MANAGE,
    )
