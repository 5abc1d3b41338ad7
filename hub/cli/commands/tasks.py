"""Finding tasks, and reading one."""

import click

from hub.cli import output, progress, results, waiting
from hub.cli.session import Session, with_session
from hub.client.tasks import Tasks
from store.jsontext import JsonObject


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
@waiting.wait_option
@with_session
def result(session: Session, task_id: str, wait_ms: int) -> None:
    """Wait for a task, and print its result. The command fails if there is none."""
    with progress.working(f"Waiting for {task_id}"):
        task = waiting.until_delivered(session.client, task_id, wait_ms)
    if task["result"] is None:
        session.show(task, _describe)
    else:
        results.deliver(session, task)


def _describe(task: JsonObject) -> None:
    error = task["error"] and f"{task['error']['code']}: {task['error']['message']}"
    output.details(task | {"error": error, "pendingInputs": None})
    for need in waiting.needs(task):
        output.say(f"\n{need}")
