"""Finding tasks, and reading one."""

import click

from hub.cli import output, progress, results
from hub.cli.session import Session, with_session
from hub.client.tasks import Tasks
from store.errors import Code, HubError
from store.jsontext import JsonObject

_USUAL_WAIT_MS = 50_000


@click.command("tasks")
@click.option("--phase", help="Only tasks in this phase, such as running, failed or unknown.")
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, help="How many to list.")
@click.option("--before", metavar="ID", help="Only tasks older than this one.")
@with_session
def tasks(session: Session, phase: str | None, limit: int, before: str | None) -> None:
    """List the tasks that you can see, newest first."""
    client = Tasks(session.client)
    with progress.working("Reading tasks"):
        found = list(client.newest(limit, phase=phase, before=before))
    columns = {"id": "taskId", "phase": "phase", "by": "principal", "created": "createdAt", "title": "title"}
    session.table(found, columns, empty="No tasks.")
    if len(found) == limit and not session.json:
        output.note(f"For older ones, add --before {found[-1]['taskId']}")


@click.command("task show")
@click.argument("task_id", metavar="ID")
@with_session
def show(session: Session, task_id: str) -> None:
    """Show a task's phase, input and outcome."""
    session.show(Tasks(session.client).show(task_id), _describe)


@click.command("task result")
@click.argument("task_id", metavar="ID")
@results.wait_option
@with_session
def result(session: Session, task_id: str, wait_ms: int | None) -> None:
    """Wait for a task, and print its result. The command fails if there is none."""
    client = Tasks(session.client)
    with progress.working(f"Waiting for {task_id}"):
        reply = client.result(task_id, _USUAL_WAIT_MS if wait_ms is None else wait_ms)
    if reply["result"] is not None:
        results.deliver(session, reply)
    elif reply["phase"] == "delivered" and not reply["error"]:
        session.show(reply, _describe)
    else:
        raise _why_not(reply).with_details(taskId=task_id, phase=reply["phase"])


def _why_not(task: JsonObject) -> HubError:
    match task["phase"]:
        case "failed" | "unknown" | "delivered":
            return HubError.from_json(task["error"])
        case "cancelled":
            return HubError(Code.TASK_CANCELLED, "The task was cancelled, and has no result.")
    return HubError(Code.UPSTREAM_TIMEOUT, f"The task is still {task['phase']}, and goes on.")


def _describe(task: JsonObject) -> None:
    error = task["error"] and f"{task['error']['code']}: {task['error']['message']}"
    output.details(task | {"error": error, "pendingInputs": None})
    for pending in task["pendingInputs"]:
        if pending["status"] == "open":
            answer = "--replace-input JSON" if pending["reason"] == "refused" else "JSON"
            output.say(f"\nWaiting for `hub task respond {task['taskId']} {answer}`:")
            output.details(
                {key: pending[key] for key in ("pendingInputId", "expiresAt")} | pending["request"]
            )
