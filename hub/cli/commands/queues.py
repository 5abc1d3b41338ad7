"""What needs you, and who owns a task."""

import click

from hub.cli import inputs, output
from hub.cli.session import Session, with_session
from hub.client.queues import Queues
from store.errors import Code, HubError
from store.jsontext import JsonObject

_QUEUES = {
    "approval": "awaitingMyApproval",
    "response": "awaitingMyResponse",
    "submitted": "submittedByMe",
    "owned": "ownedByMe",
    "exceptions": "exceptions",
}
_ITEM_COLUMNS: output.Columns = {
    # No command takes a pending input's own id: `task show` and `task respond` take its task's.
    "id": lambda item: item["taskId"] if item["id"].startswith("pin_") else item["id"],
    "group": "group",
    "scope": "scope",
    "since": "since",
    "late": "overSla",
    "title": "title",
}
_PAGE_SIZE = 100
_UNITS = {"d": 86_400_000, "h": 3_600_000, "min": 60_000, "s": 1000}


@click.command("queue")
@click.argument("name", type=click.Choice(list(_QUEUES)), required=False)
@click.option("--group", help="With a queue's name: only this group of it.")
@click.option("--after", metavar="POSITION", help="With a queue's name: the page after this item.")
@click.option("--dismiss", is_flag=True, help="First take what has failed or lapsed out of your exceptions.")
@click.option("--watch", "-w", is_flag=True, help="Stay, and show the queues again whenever they change.")
@with_session
def queue(
    session: Session, name: str | None, group: str | None, after: str | None, dismiss: bool, watch: bool
) -> None:
    """Show what needs you: all five queues, or the items of one."""
    if (group or after) and not name:
        raise click.UsageError("--group and --after need a queue's name.")
    if watch and name:
        raise click.UsageError("--watch shows all five queues, so it takes no name.")
    queues = Queues(session.client)
    if dismiss:
        queues.dismiss_exceptions()
    if watch:
        _watch(session)
    elif name:
        _print_page(session, queues.items(_QUEUES[name], group, after, _PAGE_SIZE))
    else:
        _print_once(session, queues)


@click.command("task assign")
@click.argument("task_id", metavar="ID")
@click.argument("assignee", required=False)
@click.option(
    "--due",
    metavar="TIME",
    callback=inputs.moment,
    help="Such as 2030-01-31T17:00. With no offset it is your local time.",
)
@with_session
def assign(session: Session, task_id: str, assignee: str | None, due: str | None) -> None:
    """Set who owns a task and when it is due. Whatever you leave out is cleared."""
    reply = Queues(session.client).assign(task_id, assignee, due)
    when = f", due {reply['dueAt']}" if reply["dueAt"] else ""
    session.report(reply, f"{task_id} is assigned to {reply['assignee'] or 'nobody'}{when}.")


def _print_once(session: Session, queues: Queues) -> None:
    try:
        session.show(queues.summary(), _print_summary)
    except HubError as error:
        if error.code is Code.HUB_UNREACHABLE:
            output.note("hub · offline")
        raise
    output.note("hub · synced 0 s ago")


def _watch(session: Session) -> None:
    from hub.cli import live
    from hub.client.sync import Sync

    sync, shown = Sync(session.client), None

    def print_if_changed() -> None:
        nonlocal shown
        if sync.state is None:
            return
        essence = [(each["count"], each["overSla"], each["items"]) for each in sync.state.queues.values()]
        if essence != shown:
            shown = essence
            live.make_room()
            session.show(sync.state.queues, _print_summary)
            output.say()

    live.follow(sync, print_if_changed)


def _print_page(session: Session, items: list[JsonObject]) -> None:
    session.table(items, _ITEM_COLUMNS, empty="Nothing is waiting here.")
    if len(items) == _PAGE_SIZE:
        output.note(f"For more, add --after {items[-1]['position']}")


def _print_summary(summary: JsonObject) -> None:
    rows = [summary[key] | {"name": name} for name, key in _QUEUES.items()]
    output.table(
        rows,
        {
            "queue": "name",
            "count": _count,
            "oldest": lambda row: _duration(row["oldestWaitMs"]),
            "late": "overSla",
            "sla": lambda row: _duration(row["slaMs"]) or "by scope",
            "groups": _groups,
        },
    )
    if items := [item | {"queue": row["name"]} for row in rows for item in row["items"]]:
        output.say()
        output.table(items, {"queue": "queue", **_ITEM_COLUMNS})


def _count(figures: JsonObject) -> str:
    return f"{figures['count']}{'+' * figures['capped']}"


def _groups(row: JsonObject) -> list[str]:
    groups = row["groups"].items()
    counted = [f"{_count(group)} {name}" for name, group in groups if group["count"]]
    return counted + [f"{name} omitted" for name, group in groups if group["omitted"]]


def _duration(milliseconds: int | None) -> str | None:
    if milliseconds is None:
        return None
    unit = next((unit for unit, length in _UNITS.items() if milliseconds >= length), "s")
    return f"{round(milliseconds / _UNITS[unit], 1):g} {unit}"
