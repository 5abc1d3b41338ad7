"""Tenants and their scopes."""

from attrs import frozen

from store.database import Reader, Transaction, cached
from store.errors import Code, HubError, not_found
from store.ids import new_id

EVERYONE = ""  # as a record's reader: all who may read in its scope


@frozen
class Scope:
    id: str
    tenant_id: str
    tenant: str
    name: str
    root: bool


def create_tenant(tx: Transaction, name: str, root_scope: str) -> Scope:
    if tenant_named(tx, name):
        raise HubError(Code.STATE_CONFLICT, f"There is already a tenant named {name}.")
    tenant_id = new_id("ten", tx.now)
    tx.insert("tenants", id=tenant_id, name=name, created_at=tx.now)
    return create(tx, tenant_id, root_scope, root=True)


def create(tx: Transaction, tenant_id: str, name: str, *, root: bool = False) -> Scope:
    scope_id = new_id("scp", tx.now)
    tx.insert("scopes", id=scope_id, tenant_id=tenant_id, name=name, root=root, created_at=tx.now)
    return get(tx, scope_id)


@cached("scopes")
def get(db: Reader, scope_id: str) -> Scope:
    [row] = db.rows(
        "SELECT tenant_id, t.name, s.name, root FROM scopes s JOIN tenants t ON t.id = tenant_id WHERE s.id = ?",
        scope_id,
    )
    return Scope(scope_id, row[0], row[1], row[2], bool(row[3]))


def tenant_named(db: Reader, name: str) -> str | None:
    tenant_id: str | None = db.value("SELECT id FROM tenants WHERE name = ?", name)
    return tenant_id


def of_tenant(db: Reader, tenant_id: str) -> list[Scope]:
    ids = db.values("SELECT id FROM scopes WHERE tenant_id = ? ORDER BY name", tenant_id)
    return [get(db, scope_id) for scope_id in ids]


@cached("scopes")
def root_of(db: Reader, tenant_id: str) -> Scope:
    return get(db, db.value("SELECT id FROM scopes WHERE tenant_id = ? AND root", tenant_id))


def named(db: Reader, tenant_id: str, name: str) -> Scope:
    scope_id = db.value("SELECT id FROM scopes WHERE tenant_id = ? AND name = ?", tenant_id, name)
    if scope_id is None:
        raise not_found("such scope")
    return get(db, scope_id)
