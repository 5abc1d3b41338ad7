"""Pending inputs: an upstream's question, or a refusal that the owner can mend by replacing the input."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from attrs import frozen

from store import fitting, jsontext
from store.database import Reader, Transaction
from store.errors import Code, HubError, not_found
from store.ids import Timestamp, new_id, rfc3339
from store.jsontext import JsonObject, Raw
from store.signals import Chore, Due, Resumed
from store.tasks import records
from store.tasks.records import Phase, Task

QUESTION = "question"
REFUSED = "refused"

_EXPIRED_AT_ONCE = 100


@frozen
class PendingInput:
    id: str
    task_id: str
    scope_id: str
    owner_id: str
    input_revision_id: str
    reason: str
    status: str
    created_at: int
    expires_at: int
    closed_at: int | None
    request: bytes
    response: bytes | None
    key: str


def ask(tx: Transaction, task: Task, questions: Mapping[str, JsonObject], life: int) -> list[str]:
    """The operation stays live, and goes on when each question is answered or has expired."""
    pending_ids = [_open(tx, task, QUESTION, question, life, key) for key, question in questions.items()]
    records.move(tx, task, Phase.WAITING_INPUT, reason=QUESTION)
    return pending_ids


def await_mending(tx: Transaction, task: Task, refusal: HubError, life: int) -> None:
    _open(tx, task, REFUSED, {"message": refusal.message, "error": refusal.to_json()}, life)
    records.move(tx, task, Phase.WAITING_INPUT, error=refusal, reason=REFUSED)


def respond(
    tx: Transaction, task: Task, pending_id: str | None, action: str, content: JsonObject | None
) -> None:
    pending = _answerable(tx, task, pending_id)
    response: JsonObject = {"action": action}
    if action == "accept" and (schema := jsontext.decode(pending.request).get("requestedSchema")) is not None:
        if fitting.is_form(schema):  # nobody has approved it, so any other is left for the upstream to check
            validator = fitting.compiled(schema, "The question's schema", "Decline it.")
            fitting.require_fit(validator, content or {}, "The response does not fit the question")
        response["content"] = content or {}
    _close(tx, task, pending, "answered", response)
    _resume_if_all_closed(tx, task)


def close_all(tx: Transaction, task: Task, status: str, **facts: str) -> None:
    for pending in of_task(tx, task.id):
        if pending.status == "open":
            _close(tx, task, pending, status, None, **facts)


def responses(db: Reader, task_id: str, pending_ids: Sequence[str]) -> list[JsonObject] | None:
    """What to tell the upstream, once none of these is open. No answer is a cancel, not a decline."""
    by_id = {pending.id: pending for pending in of_task(db, task_id)}
    if not by_id.keys() >= set(pending_ids):
        raise not_found("such pending input")
    asked = [by_id[pending_id] for pending_id in pending_ids]
    if any(pending.status == "open" for pending in asked):
        return None
    return [jsontext.decode(pending.response or b'{"action":"cancel"}') for pending in asked]


def of_task(db: Reader, task_id: str) -> list[PendingInput]:
    return db.records(PendingInput, "SELECT * FROM pending_inputs WHERE task_id = ? ORDER BY rowid", task_id)


class PendingInputView(TypedDict):
    pendingInputId: str
    inputRevisionId: str
    reason: str
    status: str
    request: Raw
    response: Raw | None
    createdAt: Timestamp
    expiresAt: Timestamp
    closedAt: Timestamp | None


def view(pending: PendingInput) -> PendingInputView:
    return {
        "pendingInputId": pending.id,
        "inputRevisionId": pending.input_revision_id,
        "reason": pending.reason,
        "status": pending.status,
        "request": Raw(pending.request),
        "response": Raw(pending.response) if pending.response else None,
        "createdAt": rfc3339(pending.created_at),
        "expiresAt": rfc3339(pending.expires_at),
        "closedAt": rfc3339(pending.closed_at),
    }


def _open(tx: Transaction, task: Task, reason: str, request: JsonObject, life: int, key: str = "") -> str:
    pending_id = new_id("pin", tx.now)
    tx.insert(
        "pending_inputs",
        id=pending_id,
        task_id=task.id,
        scope_id=task.scope_id,
        owner_id=task.principal_id,
        input_revision_id=task.input_revision_id,
        reason=reason,
        status="open",
        created_at=tx.now,
        expires_at=tx.now + life,
        request=jsontext.encode(request),
        key=key,
    )
    tx.signal(Due(tx.now + life))
    return pending_id


def _answerable(tx: Transaction, task: Task, pending_id: str | None) -> PendingInput:
    """The one that is named; else the oldest open one; else the latest, so as to say what became of it."""
    meant = [pending for pending in of_task(tx, task.id) if pending_id in (None, pending.id)]
    if not meant:
        raise not_found("such pending input")
    pending = next((pending for pending in meant if pending.status == "open"), meant[-1])
    if pending.input_revision_id != task.input_revision_id:
        raise HubError(
            Code.INPUT_REVISION_STALE, "That request was for an input that has since been replaced."
        )
    if pending.status == "expired" or (pending.status == "open" and pending.expires_at <= tx.now):
        raise HubError(Code.INPUT_EXPIRED, "That request has expired. Read the task to see how it went on.")
    if pending.status != "open":
        raise HubError(Code.STATE_CONFLICT, f"That request is already {pending.status}.")
    if pending.reason == REFUSED:
        raise HubError(Code.INVALID_PAYLOAD, "This task's input was refused. Replace it, or cancel the task.")
    return pending


def _close(
    tx: Transaction,
    task: Task,
    pending: PendingInput,
    status: str,
    response: JsonObject | None = None,
    **facts: str,
) -> None:
    tx.run(
        "UPDATE pending_inputs SET status = ?, response = ?, closed_at = ? WHERE id = ?",
        status,
        response and jsontext.encode(response),
        tx.now,
        pending.id,
    )
    records.announce(tx, task, f"input.{status}", pendingInputId=pending.id, **facts)
    tx.signal(Resumed(task.id))


def _resume_if_all_closed(tx: Transaction, task: Task) -> None:
    if all(pending.status != "open" for pending in of_task(tx, task.id)):
        records.move(tx, task, Phase.RUNNING)


def _next_expiry(db: Reader) -> int | None:
    due: int | None = db.value("SELECT min(expires_at) FROM pending_inputs WHERE status = 'open'")
    return due


def _expire(tx: Transaction) -> None:
    for pending in tx.records(
        PendingInput,
        "SELECT * FROM pending_inputs WHERE status = 'open' AND expires_at <= ? LIMIT ?",
        tx.now,
        _EXPIRED_AT_ONCE,
    ):
        task = records.get(tx, pending.task_id)
        _close(tx, task, pending, "expired")
        if pending.reason == QUESTION:
            _resume_if_all_closed(tx, task)
        else:
            records.move(
                tx, task, Phase.FAILED, error=HubError.from_json(jsontext.decode(pending.request)["error"])
            )


EXPIRY = Chore(_next_expiry, _expire)
