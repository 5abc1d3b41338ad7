"""Who may set and remove the credential of an approved provider, and what anyone may learn about it."""

from store.credentials import slots
from store.credentials.rule import CredentialRule, Mode
from store.credentials.slots import Slot
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity import scopes
from store.identity.callers import Caller, name_of
from store.identity.roles import Action
from store.ids import Timestamp, rfc3339
from store.providers import views
from store.providers.pinned import Provider
from store.vault import Vault


class CredentialView(views.CredentialKind):
    providerId: str
    provider: str
    scope: str
    state: str
    setBy: str | None
    setAt: Timestamp | None


def writable_slot(caller: Caller, provider: Provider) -> Slot:
    rule = provider.declaration.credential
    caller.require(Action.MANAGE_OWN)
    caller.require(Action.RUN, provider.scope_id)  # a guest never uses a credential
    if provider.credential_id is None or rule.mode is Mode.SIGNED:
        message = f"{provider.name} takes no stored credential. To give it one, propose a new revision."
        raise HubError(Code.STATE_CONFLICT, message)
    if not (rule.personal or caller.may(Action.MANAGE, provider.scope_id)):
        raise HubError(
            Code.FORBIDDEN_ACTION,
            f"The credential of {provider.name} is shared, so only an administrator replaces it. "
            f"Propose yours with `hub provider refresh {provider.name} --credential`.",
            action=Action.MANAGE,
        )
    return slots.slot_of(provider.credential_id, rule, caller.id)


def require_source(name: str, rule: CredentialRule, *, login: bool) -> None:
    """A login fits only the mode that takes one, and a typed secret only the others."""
    if rule.mode is Mode.SIGNED:
        raise HubError(Code.INVALID_PAYLOAD, f"The hub signs the tokens for {name}. Give it no credential.")
    if login != (rule.mode is Mode.OAUTH_LOGIN):
        wanted = "a secret, not a login" if login else "a login, not a secret"
        raise HubError(Code.INVALID_PAYLOAD, f"In the mode {rule.mode}, {name} takes {wanted}.")


def put(tx: Transaction, caller: Caller, vault: Vault, provider: Provider, secret: str) -> CredentialView:
    """It holds from the next call."""
    current = views.approved(tx, caller, provider.id, None)
    if current.credential_id != provider.credential_id:
        message = f"A new revision of {provider.name} took effect meanwhile. Give the credential again."
        raise HubError(Code.STATE_CONFLICT, message)
    slots.fill(tx, caller, vault, current.id, writable_slot(caller, current), secret)
    return view(tx, caller, vault, current)


def remove(
    tx: Transaction, caller: Caller, vault: Vault, provider_id: str, scope_name: str | None
) -> CredentialView:
    provider = views.approved(tx, caller, provider_id, scope_name)
    slots.empty(tx, caller, provider.id, writable_slot(caller, provider))
    return view(tx, caller, vault, provider)


def listed(db: Reader, caller: Caller, vault: Vault, scope_name: str | None) -> list[CredentialView]:
    return [
        view(db, caller, vault, provider)
        for scope in caller.scopes(scope_name, Action.MANAGE_OWN)
        for provider in views.approved_in(db, scope.id)
        if provider.credential_id and caller.may(Action.RUN, scope.id)
    ]


def view(db: Reader, caller: Caller, vault: Vault, provider: Provider) -> CredentialView:
    """Never the secret, and of personal credentials only the caller's own."""
    rule = provider.declaration.credential
    slot = slots.slot_of(provider.credential_id or "", rule, caller.id)
    row = db.row("SELECT set_by, set_at FROM credentials WHERE id = ? AND holder_id = ?", *slot)
    set_by, set_at = row or (None, None)
    return {
        "providerId": provider.id,
        "provider": provider.name,
        "scope": scopes.get(db, provider.scope_id).name,
        "mode": rule.mode,
        "personal": rule.personal,
        "state": "set" if rule.mode is Mode.SIGNED else _state(db, vault, slot),
        "setBy": set_by and name_of(db, set_by),
        "setAt": rfc3339(set_at),
    }


def _state(db: Reader, vault: Vault, slot: Slot) -> str:
    try:
        stored = slots.read(db, vault, slot)
    except HubError:  # sealed under another key, as after a restore without it
        return "expired"
    return "missing" if stored is None else "expired" if stored.lapsed else "set"


def missing(name: str, rule: CredentialRule, link: str) -> HubError:
    """`link` is the console's page for signing in to the provider."""
    login = rule.mode is Mode.OAUTH_LOGIN
    step = (
        f"open {link} or run `hub credential login {name}`" if login else f"run `hub credential set {name}`"
    )
    if rule.personal:
        message = f"{name} needs your own credential, and you have no valid one. To give it, {step}."
    else:
        message = f"{name} has no valid credential. Ask an administrator to {step}."
    details = {"provider": name, "mode": rule.mode, "personal": rule.personal}
    return HubError(Code.SOURCE_LOGIN_EXPIRED, message, **details | ({"link": link} if login else {}))
