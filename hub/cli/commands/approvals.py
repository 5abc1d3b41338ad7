"""Reading and deciding approval requests."""

import click

from hub.cli import inputs, review
from hub.cli.session import Session, with_session, yes_option
from hub.client.approvals import Approvals
from store.errors import Code, HubError
from store.jsontext import JsonObject

_reason_option = click.option("--reason", help="Why, for the applicant and the record.")


@click.command("approvals")
@click.argument("approval_id", metavar="[ID]", required=False)
@click.option("--all", "everything", is_flag=True, help="Also those that are decided or have lapsed.")
@with_session
def approvals(session: Session, approval_id: str | None, everything: bool) -> None:
    """List the requests that wait for a decision, or show one."""
    requests = Approvals(session.client)
    if approval_id:
        session.show(requests.show(approval_id), review.show)
        return
    columns = {
        "id": "approvalId",
        "status": "status",
        "scope": "scope",
        "applicant": "applicant",
        "title": "title",
    }
    session.table(
        requests.list(None if everything else "pending"), columns, empty="Nothing waits for approval."
    )


@click.command("approve")
@click.argument("approval_id", metavar="ID")
@_reason_option
@yes_option
@with_session
def approve(session: Session, approval_id: str, reason: str | None, yes: bool) -> None:
    """Show a request, and approve exactly that.

    With the stored login this needs a terminal and your password.
    """
    request = Approvals(session.client).show(approval_id)
    review.show(request, err=session.json)
    if not yes:
        _require_eligible(request)
    with session.consent("Approve this?", yes=yes) as client:
        decided = Approvals(client).decide(request, approve=True, reason=reason)
    session.report(decided, f"Approved {approval_id}.")


@click.command("decline")
@click.argument("approval_id", metavar="ID")
@_reason_option
@yes_option
@with_session
def decline(session: Session, approval_id: str, reason: str | None, yes: bool) -> None:
    """Show a request, and decline it."""
    requests = Approvals(session.client)
    request = requests.show(approval_id)
    review.show(request, err=session.json)
    if not yes and inputs.at_terminal():
        _require_eligible(request)
        inputs.require_agreement("Decline this?")
    session.report(requests.decide(request, approve=False, reason=reason), f"Declined {approval_id}.")


def _require_eligible(request: JsonObject) -> None:
    """Spare a person the question and their password, where the hub would refuse the decision."""
    if request["status"] == "pending" and not request["eligibility"]["mayDecide"]:
        others = " or ".join(request["deciders"]) or "`hub override` on the host"
        raise HubError(Code.FORBIDDEN_ACTION, f"You cannot decide this request. It waits for {others}.")
