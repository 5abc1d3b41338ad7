"""Answering, mending, cancelling and reconciling a task."""

import click

from hub.cli import inputs, progress
from hub.cli.confirming import confirm_option, confirmed
from hub.cli.session import Session, with_session, yes_option
from hub.client.steering import Steering


@click.command("task cancel")
@click.argument("task_id", metavar="ID")
@with_session
def cancel(session: Session, task_id: str) -> None:
    """Cancel a task. A write that was already sent becomes unknown."""
    reply = Steering(session.client).cancel(task_id)
    match reply:
        case {"phase": "cancelled"}:
            text = f"{task_id} is cancelled."
        case {"phase": "running" | "waiting-input"}:
            text = f"{task_id} was already sent, and is asked to stop. "
            text += f"See how it ends with `hub task result {task_id}`."
        case _:
            text = f"It is too late to cancel: {task_id} is {reply['phase']}."
    session.report(reply, text)


@click.command("task respond")
@click.argument("task_id", metavar="ID")
@click.argument("source", metavar="[JSON]", required=False)
@click.option("--decline", is_flag=True, help="Refuse to answer the question.")
@click.option("--to", "pending_id", metavar="ID", help="Which question. [default: the oldest open one]")
@click.option("--replace-input", is_flag=True, help="JSON is a new input for a task that has not been sent.")
@confirm_option
@with_session
def respond(
    session: Session,
    task_id: str,
    source: str | None,
    decline: bool,
    pending_id: str | None,
    replace_input: bool,
    confirm: str | None,
) -> None:
    """Answer a task's question, or replace its input.

    JSON is an object, @FILE, or - for stdin. `hub task show` has the question.
    """
    if decline == (source is not None) or (replace_input and (decline or pending_id)):
        raise click.UsageError("Give JSON, or --decline, or --replace-input with JSON.")
    steering = Steering(session.client)
    if source is None:
        reply = steering.respond(task_id, action="decline", pending_input_id=pending_id)
    elif replace_input:
        given = inputs.json_object(source)
        reply = confirmed(
            lambda digest: steering.replace_input(task_id, given, confirmation=digest), given, confirm
        )
    else:
        reply = steering.respond(task_id, inputs.json_object(source), pending_input_id=pending_id)
    session.report(reply, f"Sent. Get the result with `hub task result {task_id}`.")


@click.command("task reconcile")
@click.argument("task_id", metavar="ID")
@click.option("--happened/--did-not-happen", default=None, help="What you found out about the write.")
@click.option("--statement", metavar="TEXT", help="How you know. It is recorded under your name.")
@yes_option
@with_session
def reconcile(
    session: Session, task_id: str, happened: bool | None, statement: str | None, yes: bool
) -> None:
    """Settle a write whose outcome is unknown.

    With no options, the hub runs the read-only check that the provider declares. A statement lets the write be made
    again, so with the stored login it needs a terminal and your password.
    """
    if happened is None and statement is None:
        steering = Steering(session.client)
        with progress.working(f"Checking {task_id}"):
            reply = steering.check(task_id)
    elif happened is None or statement is None:
        raise click.UsageError("A statement takes both --statement and --happened or --did-not-happen.")
    else:
        with session.consent(f"Record that the write of {task_id} {_fate(happened)}?", yes=yes) as client:
            reply = Steering(client).state(task_id, happened=happened, statement=statement)
    fate = _fate(reply["reconciliation"]["happened"])
    session.report(reply, f"The write {fate}, so {task_id} is {reply['phase']}.")


def _fate(happened: bool) -> str:
    return "took effect" if happened else "did not take effect"
