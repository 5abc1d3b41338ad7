"""Workers on other machines: who they are, when they were last heard from, and their leases."""

from collections.abc import Iterable
from typing import Literal, NotRequired, TypeAlias, TypedDict

from store import audit
from store.database import Reader, Transaction
from store.errors import Code, ErrorView, HubError, not_found
from store.identity import people, tokens
from store.identity.callers import Caller
from store.identity.roles import Action, TokenKind
from store.ids import SECOND, Timestamp, rfc3339
from store.signals import Chore, Due
from store.tasks import leases, records, settlement
from store.tasks.leases import Operation

WorkerState: TypeAlias = Literal["online", "draining", "offline"]

_HEARTBEAT_PRECISION = 10 * SECOND

_LIVE_LEASES = "FROM operations WHERE lease_expires_at IS NOT NULL AND ended_at IS NULL"


class WorkerName(TypedDict):
    id: str
    name: str


class AddedWorker(WorkerName):
    token: NotRequired[str]  # shown once


class RevokedWorker(WorkerName):
    revoked: bool


class WorkerView(WorkerName):
    state: WorkerState
    lastSeenAt: Timestamp | None
    leases: int


def add(tx: Transaction, caller: Caller, name: str, token: str) -> AddedWorker:
    """A revoked worker's name can be added again, which is how its token is rotated."""
    root = caller.require_root()
    known = tx.row(
        "SELECT id, revoked_at FROM principals LEFT JOIN workers ON principal_id = id WHERE tenant_id = ? AND name = ?",
        caller.tenant_id,
        name,
    )
    if known and known["revoked_at"] is None:
        raise HubError(
            Code.STATE_CONFLICT, f"The name {name} is taken. Revoke that worker, or choose another."
        )
    worker_id = known["id"] if known else people.create(tx, caller.tenant_id, name, kind="worker")
    tx.run("INSERT OR REPLACE INTO workers (principal_id) VALUES (?)", worker_id)
    tokens.issue(tx, token, TokenKind.WORKER, worker_id, None, name=name)
    audit.record(tx, caller, root.id, "worker.add", name)
    return {"id": worker_id, "name": name}


def revoke(tx: Transaction, caller: Caller, name: str) -> RevokedWorker:
    root = caller.require_root()
    worker_id = tx.value(
        "SELECT id FROM principals JOIN workers ON principal_id = id WHERE tenant_id = ? AND name = ?",
        caller.tenant_id,
        name,
    )
    if worker_id is None:
        raise not_found("such worker")
    tx.run("UPDATE workers SET revoked_at = ? WHERE principal_id = ?", tx.now, worker_id)
    tokens.end_all(tx, worker_id)
    for operation in tx.records(Operation, f"SELECT * {_LIVE_LEASES} AND worker_id = ?", worker_id):
        settlement.lose_lease(tx, operation, HubError(Code.LEASE_EXPIRED, "Its worker was revoked."))
    audit.record(tx, caller, root.id, "worker.revoke", name)
    return {"id": worker_id, "name": name, "revoked": True}


def listed(db: Reader, caller: Caller, now: int, silence: int) -> list[WorkerView]:
    """Any scope's administrators may see the workers, since their providers name them."""
    if not caller.scopes(None, Action.MANAGE):
        raise HubError(Code.FORBIDDEN_ACTION, "Only administrators see the workers.")
    return [
        {
            "id": row["id"],
            "name": row["name"],
            "state": _state(row["last_seen_at"], row["draining"], now - silence),
            "lastSeenAt": rfc3339(row["last_seen_at"]),
            "leases": db.value(f"SELECT count(*) {_LIVE_LEASES} AND worker_id = ?", row["id"]),
        }
        for row in db.rows(
            "SELECT id, name, last_seen_at, draining FROM workers JOIN principals ON id = principal_id "
            "WHERE tenant_id = ? AND revoked_at IS NULL ORDER BY name",
            caller.tenant_id,
        )
    ]


def require_worker(caller: Caller) -> None:
    if caller.token_kind is not TokenKind.WORKER:
        raise HubError(Code.FORBIDDEN_ACTION, "Only a worker's token may claim and report.")


def heartbeat_is_due(db: Reader, caller: Caller, now: int) -> bool:
    sql = "SELECT last_seen_at > ? AND NOT draining FROM workers WHERE principal_id = ?"
    return not db.value(sql, now - _HEARTBEAT_PRECISION, caller.id)


class Renewed(TypedDict):
    """The operations to stop, by fence, each with the reason."""

    stop: dict[str, ErrorView]


def renew(tx: Transaction, caller: Caller, fences: Iterable[int], life: int, draining: bool) -> Renewed:
    """A heartbeat that extends these leases."""
    tx.run(
        "UPDATE workers SET last_seen_at = ?, draining = ? WHERE principal_id = ?",
        tx.now,
        draining,
        caller.id,
    )
    stop = {}
    for fence in fences:
        try:
            operation = leases.live(tx, held_by(tx, caller, fence).fence, tx.now)
        except HubError as error:
            stop[str(fence)] = error.to_json()
            continue
        tx.run("UPDATE operations SET lease_expires_at = ? WHERE fence = ?", tx.now + life, fence)
        if records.get(tx, operation.task_id).cancel_requested_at is not None:
            stop[str(fence)] = settlement.cancel_request().to_json()
    return {"stop": stop}


def held_by(db: Reader, caller: Caller, fence: int) -> Operation:
    require_worker(caller)
    operation = db.record(
        Operation, "SELECT * FROM operations WHERE fence = ? AND worker_id = ?", fence, caller.id
    )
    if operation is None:
        raise not_found("such lease")
    return operation


def extend_all(tx: Transaction, life: int) -> None:
    """Workers could not renew while the hub was down, so a start gives each of them time to."""
    tx.run(
        "UPDATE operations SET lease_expires_at = ? WHERE lease_expires_at IS NOT NULL AND ended_at IS NULL",
        tx.now + life,
    )
    tx.signal(Due(tx.now + life))


def _state(last_seen_at: int | None, draining: bool, silent_since: int) -> WorkerState:
    if last_seen_at is None or last_seen_at <= silent_since:
        return "offline"
    return "draining" if draining else "online"


def _next_expiry(db: Reader) -> int | None:
    due: int | None = db.value(f"SELECT min(lease_expires_at) {_LIVE_LEASES}")
    return due


def _expire(tx: Transaction) -> None:
    for operation in tx.records(Operation, f"SELECT * {_LIVE_LEASES} AND lease_expires_at <= ?", tx.now):
        settlement.lose_lease(tx, operation, leases.expired())


LEASE_EXPIRY = Chore(_next_expiry, _expire)
