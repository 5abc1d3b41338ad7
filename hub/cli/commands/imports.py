"""Bringing a harness's files into the registry."""

from pathlib import Path

import click

from hub.cli import inputs, output
from hub.cli.session import Session, with_session
from hub.client.registry import Registry
from store.errors import Code, HubError
from store.jsontext import JsonObject

_NOTHING_NEW: JsonObject = {
    "taskId": None,
    "approvalId": None,
    "assets": [],
    "drafts": [],
    "deduplicated": True,
}


@click.command("import")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--from", "harness", metavar="HARNESS", help="Whose files they are. [default: detected]")
@click.option("--dry-run", is_flag=True, help="Show the plan, and send nothing.")
@click.option("--skip-invalid", is_flag=True, help="Go on without the items that cannot be imported.")
@with_session
def import_folder(
    session: Session, folder: Path, harness: str | None, dry_run: bool, skip_invalid: bool
) -> None:
    """Propose the skills, agents, commands and instructions in a folder.

    DIR is a project, a skill, a folder of skills, a plugin, a repository of plugins or a product line.
    """
    from hub.harness.importing.product_line import read_line
    from hub.harness.importing.scan import SKIPPED_COPIES, scan

    batch, line = scan(folder, harness), read_line(folder)
    for problem in batch.problems:
        output.note(f"Cannot import {problem}")
    if dry_run:
        session.show(batch.plan() | {"productLine": line and line["manifest"]}, _show_plan)
        return
    if not (batch.items or line):
        if batch.problems or SKIPPED_COPIES not in batch.notices:
            raise HubError(Code.INVALID_PAYLOAD, f"{folder} holds nothing that can be imported.")
        session.show(_NOTHING_NEW | {"warnings": list(batch.notices)}, _show_result)
        return
    if batch.problems and not (skip_invalid or inputs.agrees("Go on without these?")):
        message = "Nothing was sent. Mend what is named above, or pass --skip-invalid to go on without it."
        raise HubError(Code.INVALID_PAYLOAD, message)
    registry, upload = Registry(session.client), batch.request()
    reply = registry.install_line(**line, **upload) if line else registry.import_files(**upload)
    # Only this side knows what stayed on this machine.
    reply["warnings"] = list(dict.fromkeys([*batch.notices, *reply["warnings"]]))
    session.show(reply, _show_result)


def _show_plan(plan: JsonObject) -> None:
    columns = {"kind": "kind", "from": "sourceHarness", "files": "files", "bytes": "bytes", "name": "name"}
    if plan["productLine"]:
        output.details(plan["productLine"])
    output.table(plan["items"], columns)
    for warning in plan["warnings"]:
        output.note(warning)


def _show_result(reply: JsonObject) -> None:
    for warning in reply["warnings"]:
        output.note(warning)
    if reply["drafts"]:
        output.say(f"Kept as drafts, which do not run: {', '.join(d['name'] for d in reply['drafts'])}.")
    if reply.get("restored"):
        output.say("The product line is back, as it was approved.")
    if approval_id := reply["approvalId"]:
        what = reply["assets"][0]["name"] if len(reply["assets"]) == 1 else f"{len(reply['assets'])} assets"
        if reply["deduplicated"]:
            output.say(f"The hub already has {what}, with these bytes. See `hub approvals {approval_id}`.")
        else:
            output.say(f"Proposed {what}. An administrator runs `hub approve {approval_id}`.")
