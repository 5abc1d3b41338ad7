"""Waiting for a task's result, and saying so when the task waits for a person meanwhile."""

import threading
from collections.abc import Iterator
from contextlib import suppress

import click

from hub.cli import output
from hub.client import Client
from hub.client.tasks import Tasks
from store.errors import Code, HubError
from store.jsontext import JsonObject

_LOOK_SECONDS = 1

wait_option = click.option(
    "--wait",
    "wait_ms",
    metavar="SECONDS",
    type=click.IntRange(0, 3600),
    default=50,
    show_default=True,
    callback=lambda _context, _option, seconds: seconds * 1000,
    help="How long to wait for the result. The task goes on regardless.",
)


def until_delivered(client: Client, task_id: str, wait_ms: int) -> JsonObject:
    """The task with its result, or else the error that says why there is none."""
    # One request holds the whole wait, because a hub that is stopping still answers it, but takes no new one.
    over = threading.Event()
    teller = threading.Thread(target=_tell_needs, args=(client, task_id, over), daemon=True)
    teller.start()
    try:
        task: JsonObject = Tasks(client).result(task_id, wait_ms)
    except HubError as error:
        if error.code is not Code.HUB_UNREACHABLE:
            raise
        raise HubError(error.code, f"{error.message} Then run `hub task result {task_id}`.") from None
    finally:
        over.set()
    teller.join(_LOOK_SECONDS)
    if task["result"] is not None or (task["phase"] == "delivered" and not task["error"]):
        return task
    raise _why_not(task).with_details(taskId=task_id, phase=task["phase"])


def needs(task: JsonObject) -> Iterator[str]:
    """What a person must do for the task to go on."""
    if task["phase"] == "waiting-review":
        yield "Waiting for an administrator's decision. See `hub approvals`."
    for pending in task["pendingInputs"]:
        if pending["status"] == "open":
            answer = "--replace-input JSON" if pending["reason"] == "refused" else "JSON"
            facts = {key: pending[key] for key in ("pendingInputId", "expiresAt")} | pending["request"]
            lines = [f"  {output.cell(name)}: {output.cell(value)}" for name, value in facts.items()]
            yield "\n".join([f"Waiting for `hub task respond {task['taskId']} {answer}`:", *lines])


def _tell_needs(waiter: Client, task_id: str, over: threading.Event) -> None:
    told: set[str] = set()
    with Client(waiter.url, waiter.token, scope=waiter.scope) as client:
        while not over.wait(_LOOK_SECONDS):
            with suppress(HubError):  # the wait itself reports what is wrong
                for need in needs(Tasks(client).show(task_id)):
                    if need not in told:
                        told.add(need)
                        output.note(need)


def _why_not(task: JsonObject) -> HubError:
    match task["phase"]:
        case "failed" | "unknown" | "delivered":
            return HubError.from_json(task["error"])
        case "cancelled":
            return HubError(Code.TASK_CANCELLED, "The task was cancelled, and has no result.")
    return HubError(Code.UPSTREAM_TIMEOUT, f"The task is still {task['phase']}, and goes on.")
