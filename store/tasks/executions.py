"""Where execution is itself a change, each write waits for a decision on its exact arguments.

The approval belongs to one input revision of one task, and a task is sent at most once: so it is used once.
"""

from store import jsontext
from store.assets import approvals
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.ids import DAY
from store.providers.pinned import Tool
from store.tasks.records import Task

ACTION = "execution.run"
LIFE = DAY


def needs_review(tool: Tool) -> bool:
    return tool.writes and tool.provider.declaration.execution_is_change


def request_review(tx: Transaction, task: Task) -> str:
    return approvals.request(tx, task, ACTION, _target(task), LIFE)


def require_approved(db: Reader, task: Task, now: int) -> None:
    if not db.value(
        "SELECT 1 FROM approvals WHERE task_id = ? AND input_revision_id = ? AND target_identity = ? "
        "AND action = ? AND status = 'approved' AND expires_at > ?",
        task.id,
        task.input_revision_id,
        _target(task),
        ACTION,
        now,
    ):
        raise HubError(Code.APPROVAL_STALE, "This write has no valid approval. Nothing was sent. Ask again.")


def _target(task: Task) -> str:
    return jsontext.digest([task.provider_id, task.tool, task.tool_digest, task.args_digest])
