"""Whatever goes wrong, as one line on stderr: the code, the cause and the next step."""

import os
import signal
import sys

import click

from hub.cli import output
from store.errors import Code, HubError


def report(error: BaseException) -> int:
    """Say what happened, and give the exit status."""
    if os.environ.get("HUB_DEBUG"):
        raise error
    while isinstance(error, BaseExceptionGroup):
        error = (error.subgroup(HubError) or error).exceptions[0]
    match error:
        case KeyboardInterrupt() | click.Abort():
            output.note("Interrupted. Whatever the hub had accepted goes on.")
            return 128 + signal.SIGINT
        case BrokenPipeError():
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush fails too
            return 128 + signal.SIGPIPE
        case click.exceptions.NoArgsIsHelpError():
            error.show()
        case _:
            output.note(_line(_as_refusal(error)))
    return error.exit_code if isinstance(error, click.ClickException) else 1


def _as_refusal(error: BaseException) -> HubError:
    match error:
        case HubError():
            return error
        case click.UsageError(ctx=click.Context(command_path=command)):
            return HubError(Code.INVALID_PAYLOAD, f"{error.format_message()} See `{command} --help`.")
        case click.ClickException():
            return HubError(Code.INVALID_PAYLOAD, error.format_message())
        case OSError(filename=path) if path:
            return HubError(
                Code.INVALID_PAYLOAD, f"{path}: {error.strerror}. Check the path and its permissions."
            )
        case OSError():
            return HubError(Code.INTERNAL_ERROR, f"The system refused: {error.strerror or error}.")
        case UnicodeError():
            return HubError(Code.INVALID_PAYLOAD, "Some of the input is not UTF-8 text. Save it as UTF-8.")
    return HubError(Code.INTERNAL_ERROR, f"{type(error).__name__}: {error}. Set HUB_DEBUG=1 to see where.")


def _line(error: HubError) -> str:
    return " ".join(f"{error.shown_code}: {error.message} {_next_step(error)}".split())


def _next_step(error: HubError) -> str:
    """The hub's messages serve every door, so the command to type is added here."""
    if "`hub " in error.message:
        return ""
    match error.code, error.details:
        case Code.UNAUTHENTICATED, _:
            return "Run `hub login`, or set HUB_TOKEN."
        case Code.UPSTREAM_TIMEOUT, {"taskId": task_id, "phase": "waiting-input" | "waiting-review"}:
            return f"See what it waits for with `hub task show {task_id}`."
        case Code.UPSTREAM_TIMEOUT, {"taskId": task_id, "phase": "queued" | "running"}:
            return f"Run `hub task result {task_id}`."
        case Code.OUTCOME_UNKNOWN, {"taskId": task_id}:
            return f"Settle it with `hub task reconcile {task_id}`."
    return ""
