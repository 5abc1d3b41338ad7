"""People, their passwords and their roles."""

from typing import Annotated, TypeAlias

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from argon2.profiles import RFC_9106_LOW_MEMORY
from attrs import field, frozen
from msgspec import Meta

from store import audit
from store.database import Reader, Transaction
from store.identity import scopes, tokens
from store.identity.roles import Role
from store.ids import new_id

FIRST_TENANT = "default"
ROOT_SCOPE = "main"
FIRST_ADMINISTRATOR = "admin"
MIN_PASSWORD_LENGTH = 8

Password: TypeAlias = Annotated[str, Meta(min_length=MIN_PASSWORD_LENGTH, max_length=1024)]

_PERSON = (
    "SELECT id, tenant_id, name, kind, password_hash IS NOT NULL, idp_subject, suspended_at, suspended_by "
    "FROM principals"
)
_hasher = PasswordHasher.from_parameters(RFC_9106_LOW_MEMORY)


@frozen
class Account:
    id: str
    password_hash: str = field(repr=False)
    reset_at: int | None


@frozen
class Person:
    id: str
    tenant_id: str
    name: str
    kind: str
    has_password: bool
    subject: str | None  # at the identity provider
    suspended_at: int | None
    suspended_by: str | None

    @property
    def joined(self) -> bool:
        return self.has_password or self.subject is not None

    @property
    def status(self) -> str:
        return "suspended" if self.suspended_at else "active" if self.joined else "invited"


def hash_password(password: str) -> str:
    """Slow on purpose: run it in a thread."""
    return _hasher.hash(password)


def password_matches(account: Account | None, password: str) -> bool:
    """Slow on purpose, and as slow for an unknown name, so that timing reveals no one."""
    if account is None:
        hash_password(password)
        return False
    try:
        return _hasher.verify(account.password_hash, password)
    except VerificationError:
        return False


def account(db: Reader, tenant: str, username: str) -> Account | None:
    return db.record(
        Account,
        "SELECT p.id, password_hash, password_reset_at FROM principals p JOIN tenants t ON t.id = tenant_id "
        "WHERE t.name = ? AND p.name = ? AND password_hash IS NOT NULL AND suspended_at IS NULL",
        tenant,
        username,
    )


def anyone_exists(db: Reader) -> bool:
    return db.value("SELECT 1 FROM tenants") is not None


def found_tenant(tx: Transaction, tenant: str, password_hash: str) -> None:
    """A tenant with its root scope and first administrator."""
    root = scopes.create_tenant(tx, tenant, ROOT_SCOPE)
    person_id = create(tx, root.tenant_id, FIRST_ADMINISTRATOR, password_hash=password_hash)
    grant(tx, person_id, root.id, Role.ADMINISTRATOR)
    audit.record(tx, None, root.id, "tenant.create", tenant)


def create(
    tx: Transaction, tenant_id: str, name: str, *, kind: str = "person", password_hash: str | None = None
) -> str:
    principal_id = new_id("prn", tx.now)
    tx.insert(
        "principals",
        id=principal_id,
        tenant_id=tenant_id,
        name=name,
        kind=kind,
        password_hash=password_hash,
        created_at=tx.now,
    )
    return principal_id


def grant(tx: Transaction, principal_id: str, scope_id: str, role: Role, *, by_group: bool = False) -> None:
    tx.run("INSERT OR REPLACE INTO grants VALUES (?, ?, ?, ?)", principal_id, scope_id, role, by_group)


def revoke(tx: Transaction, principal_id: str, scope_id: str) -> None:
    """Their tokens for the scope end too, so that a later grant revives none."""
    tx.run("DELETE FROM grants WHERE principal_id = ? AND scope_id = ?", principal_id, scope_id)
    tokens.end_in_scope(tx, principal_id, scope_id)


def administrators(db: Reader, scope_id: str) -> list[str]:
    """Suspended ones count, so that nobody becomes the only administrator by suspending the others."""
    return db.values(
        "SELECT principal_id FROM grants WHERE scope_id = ? AND role = 'administrator'", scope_id
    )


def present_administrators(db: Reader, scope_id: str) -> list[str]:
    """Those who could sign in now."""
    return db.values(
        "SELECT id FROM grants JOIN principals ON id = principal_id "
        "WHERE scope_id = ? AND role = 'administrator' AND suspended_at IS NULL "
        "AND coalesce(password_hash, idp_subject) IS NOT NULL",
        scope_id,
    )


def named(db: Reader, tenant_id: str, name: str) -> Person | None:
    """People and workers share one set of names, so this may be a worker."""
    return db.record(Person, f"{_PERSON} WHERE tenant_id = ? AND name = ?", tenant_id, name)


def of_tenant(db: Reader, tenant_id: str) -> list[Person]:
    return db.records(Person, f"{_PERSON} WHERE tenant_id = ? AND kind = 'person' ORDER BY name", tenant_id)


def roles(db: Reader, principal_id: str) -> dict[str, Role]:
    """By scope id."""
    held = db.rows("SELECT scope_id, role FROM grants WHERE principal_id = ?", principal_id)
    return {scope_id: Role(role) for scope_id, role in held}
