"""Seeing what happens, as it happens."""

import click

from hub.cli import output
from hub.cli.session import Session, with_session
from hub.client.events import Events
from hub.client.tasks import ENDED, Tasks
from store.jsontext import JsonObject

_LONG_POLL_MS = 30_000
_SHOWN = ("taskId", "tool", "approvalId", "code", "reason", "verdict", "evidenceId", "supersededBy")


@click.command("watch")
@click.option(
    "--cursor",
    type=click.IntRange(0),
    help="Go on after this seq; 0 for all that is kept. [default: from now]",
)
@with_session
def watch(session: Session, cursor: int | None) -> None:
    """Print your notifications as they come, and miss none across a disconnect."""
    from hub.cli import live
    from hub.client.sync import Sync

    def show(event: JsonObject) -> None:
        live.make_room()
        _print(session, event)

    def report_gap() -> None:
        live.make_room()
        output.note("Some notifications have been pruned. `hub queue` shows what still needs you.")

    live.follow(Sync(session.client, cursor, on_notification=show, on_gap=report_gap))


@click.command("task events")
@click.argument("task_id", metavar="ID")
@click.option("--after", type=click.IntRange(0), default=0, help="Only events after this seq.")
@click.option("--follow", "-f", is_flag=True, help="Wait for more, until the task has ended.")
@with_session
def task_events(session: Session, task_id: str, after: int, follow: bool) -> None:
    """Print a task's events, oldest first."""
    events = Events(session.client)
    page = events.of_task(task_id, after)
    if session.json and not follow:
        output.as_json(page)
        return
    if after == 0 and page["replayWindow"]["minCursor"] and not _starts_the_task(page["items"]):
        output.note(f"Earlier events have been pruned. `hub task show {task_id}` gives its state.")
    while True:
        for event in page["items"]:
            _print(session, event)
        if page["hasMore"]:
            page = events.of_task(task_id, page["after"])
        elif follow and Tasks(session.client).show(task_id)["phase"] not in ENDED:
            page = events.of_task(task_id, page["after"], wait_ms=_LONG_POLL_MS)
        elif follow:
            # It may have ended since the last page.
            page, follow = events.of_task(task_id, page["after"]), False
        else:
            return


def _starts_the_task(items: list[JsonObject]) -> bool:
    return bool(items) and items[0]["type"] == "task.accepted"


def _print(session: Session, event: JsonObject) -> None:
    """One line an event, also as JSON, so that a script can read them as they come."""
    if session.json:
        output.as_json_line(event)
        return
    facts = {key: event[key] for key in _SHOWN} | event["facts"]
    stated = " ".join(f"{key}={output.cell(value)}" for key, value in facts.items() if value is not None)
    output.say(f"{event['at']}  {event['seq']:>6}  {event['scope']}  {event['type']:<20}  {stated}")
