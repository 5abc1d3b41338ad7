"""Who owns a task, and by when. An assignment lets nobody read anything more."""

from typing import TypedDict

from store import audit
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity import callers
from store.identity.callers import Caller
from store.identity.roles import Action, Role
from store.identity.scopes import EVERYONE
from store.ids import Timestamp, rfc3339
from store.tasks import records
from store.tasks.records import Phase, Task


class AssignmentView(TypedDict):
    assignee: str | None
    dueAt: Timestamp | None


class AssignedTask(AssignmentView):
    taskId: str


def assign(
    tx: Transaction, caller: Caller, task_id: str, assignee: str | None, due_at: int | None
) -> AssignedTask:
    """Replace both. A task that has failed can be given to someone to look into, until it is unassigned."""
    task = _assignable(tx, caller, task_id)
    assignee_id = assignee and _eligible(tx, caller, task, assignee)
    tx.run(
        "INSERT INTO assignments VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
        "assigned_at = iif(assignee_id IS excluded.assignee_id, assigned_at, excluded.assigned_at), "
        "assignee_id = excluded.assignee_id, due_at = excluded.due_at, open = excluded.open",
        task.id,
        assignee_id,
        due_at,
        tx.now,
        task.phase not in (Phase.DELIVERED, Phase.CANCELLED),
    )
    assigned = view(tx, task.id)
    records.announce(tx, task, "task.assigned", None, **assigned)
    audit.record(tx, caller, task.scope_id, "task.assign", task.id, task.id, **assigned)
    return {"taskId": task.id, **assigned}


def view(db: Reader, task_id: str) -> AssignmentView:
    row = db.row("SELECT assignee_id, due_at FROM assignments WHERE task_id = ?", task_id)
    assignee_id, due_at = row or (None, None)
    return {"assignee": assignee_id and callers.name_of(db, assignee_id), "dueAt": rfc3339(due_at)}


def _assignable(db: Reader, caller: Caller, task_id: str) -> Task:
    task = records.get(db, task_id)
    if caller.may(Action.MANAGE, task.scope_id):
        return task
    if records.readable(db, caller, task_id).principal_id != caller.id:
        raise HubError(Code.FORBIDDEN_ACTION, "Only a task's owner or an administrator can assign it.")
    caller.require(Action.RUN, task.scope_id)
    return task


def _eligible(db: Reader, caller: Caller, task: Task, name: str) -> str:
    person_id: str = db.value(
        "SELECT id FROM principals WHERE tenant_id = ? AND name = ?", caller.tenant_id, name
    )
    if callers.role_of(db, person_id, task.scope_id) not in (Role.MEMBER, Role.ADMINISTRATOR):
        message = (
            f"{name} is not an active member or administrator of the task's scope. Choose someone who is."
        )
        raise HubError(Code.INVALID_PAYLOAD, message)
    if task.reader_id not in (EVERYONE, person_id):
        raise HubError(Code.INVALID_PAYLOAD, "A private task can only be assigned to its owner.")
    return person_id
