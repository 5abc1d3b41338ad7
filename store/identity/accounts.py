"""What happens to a person's account at once, with no change set: signing in, passwords and suspension."""

from typing import TypedDict

from store import audit
from store.database import Transaction
from store.errors import Code, HubError, not_found
from store.identity import callers, people, scopes, tokens
from store.identity.callers import Caller
from store.identity.people import Account, Person
from store.identity.roles import Action


class AccountName(TypedDict):
    username: str


class AccountStanding(AccountName):
    suspended: bool


def wrong_password() -> HubError:
    return HubError(Code.UNAUTHENTICATED, "The username or the password is wrong.")


def sign_in(tx: Transaction, account: Account, token: str, address: str) -> None:
    _require_unchanged(tx, account)
    caller = tokens.open_session(tx, token, account.id)
    audit.about_account(tx, caller, caller.tenant_id, "session.login", caller.name, address=address)


def sign_in_terminal(tx: Transaction, allowed_by: str, token: str, address: str) -> str:
    """Open a session for whoever allowed it in their browser's session, and give their tenant's name."""
    caller = tokens.open_session(tx, token, callers.current(tx, allowed_by, tx.now).id, tokens.TERMINAL)
    audit.about_account(
        tx, caller, caller.tenant_id, "session.login", caller.name, address=address, via="browser"
    )
    return scopes.root_of(tx, caller.tenant_id).tenant


def note_failure(tx: Transaction, tenant: str, username: str, address: str) -> None:
    """A name that is nobody's is not kept: it may be a password typed in the wrong place."""
    if tenant_id := scopes.tenant_named(tx, tenant):
        person = people.named(tx, tenant_id, username)
        audit.about_account(
            tx, None, tenant_id, "session.refused", person.name if person else "", address=address
        )


def change_password(tx: Transaction, caller: Caller, account: Account, password_hash: str) -> AccountName:
    """It ends the person's other sessions. Their agents go on."""
    _require_unchanged(tx, account)
    tx.run("UPDATE principals SET password_hash = ? WHERE id = ?", password_hash, caller.id)
    tokens.end_other_sessions(tx, caller)
    audit.about_account(tx, caller, caller.tenant_id, "password.change", caller.name)
    return {"username": caller.name}


def reset_password(
    tx: Transaction, tenant: str, username: str, password_hash: str, resume: bool
) -> AccountStanding:
    """By the host's operator. It ends all of the person's tokens."""
    person = people.named(tx, scopes.tenant_named(tx, tenant) or "", username)
    if person is None or person.kind != "person":
        raise HubError(Code.TARGET_NOT_FOUND, f"The tenant {tenant} has nobody named {username}.")
    sql = "UPDATE principals SET password_hash = ?, password_reset_at = ? WHERE id = ?"
    tx.run(sql, password_hash, tx.now, person.id)
    tokens.end_all(tx, person.id)
    audit.about_account(tx, None, person.tenant_id, "password.reset", person.name)
    return _set_suspended(tx, None, person, person.suspended_at is not None and not resume)


def suspend(tx: Transaction, caller: Caller, username: str) -> AccountStanding:
    person = _managed(tx, caller, username)
    if people.present_administrators(tx, scopes.root_of(tx, caller.tenant_id).id) == [person.id]:
        raise HubError(Code.STATE_CONFLICT, f"{person.name} is the last root administrator, who stays.")
    tokens.end_all(tx, person.id)
    return _set_suspended(tx, caller, person, True)


def resume(tx: Transaction, caller: Caller, username: str) -> AccountStanding:
    person = _managed(tx, caller, username)
    if person.suspended_by != caller.id:
        caller.require_root()
    return _set_suspended(tx, caller, person, False)


def _managed(tx: Transaction, caller: Caller, username: str) -> Person:
    if not caller.scopes(None, Action.MANAGE):
        raise HubError(Code.FORBIDDEN_ACTION, "Only an administrator can suspend or resume a person.")
    person = people.named(tx, caller.tenant_id, username)
    if person is None or person.kind != "person":
        raise not_found("such person")
    return person


def _set_suspended(tx: Transaction, actor: Caller | None, person: Person, suspended: bool) -> AccountStanding:
    if suspended != (person.suspended_at is not None):
        since, by = (tx.now, actor and actor.id) if suspended else (None, None)
        tx.run("UPDATE principals SET suspended_at = ?, suspended_by = ? WHERE id = ?", since, by, person.id)
        action = "user.suspend" if suspended else "user.resume"
        audit.about_account(tx, actor, person.tenant_id, action, person.name)
    return {"username": person.name, "suspended": suspended}


def _require_unchanged(tx: Transaction, account: Account) -> None:
    """The password was checked outside this transaction, and may have been reset since."""
    sql = "SELECT password_hash FROM principals WHERE id = ? AND suspended_at IS NULL"
    if tx.value(sql, account.id) != account.password_hash:
        raise wrong_password()
