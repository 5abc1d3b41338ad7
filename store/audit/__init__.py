"""Who called, changed and decided what. Unlike events, these records stay."""

from store import jsontext
from store.database import Transaction
from store.identity import scopes
from store.identity.callers import Caller
from store.jsontext import Json


def record(
    tx: Transaction,
    actor: Caller | None,
    scope_id: str,
    action: str,
    subject: str,
    task_id: str | None = None,
    **facts: Json,
) -> None:
    """With no `actor`, the hub or its host's operator acted. A call's outcome is read from its task."""
    tx.insert(
        "audit",
        at=tx.now,
        scope_id=scope_id,
        principal_id=actor and actor.id,
        token_id=actor and actor.token_id,
        action=action,
        subject=subject,
        task_id=task_id,
        facts=jsontext.encode(facts),
    )


def about_account(
    tx: Transaction, actor: Caller | None, tenant_id: str, action: str, username: str, **facts: Json
) -> None:
    """An account belongs to no one scope, so what happens to it is in the root scope's audit."""
    record(tx, actor, scopes.root_of(tx, tenant_id).id, action, username, None, **facts)
