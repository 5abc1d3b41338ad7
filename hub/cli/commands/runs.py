"""Running a skill at the hub, and fetching what it delivers."""

from pathlib import Path

import click

from hub.cli import inputs, output
from hub.cli.session import Session, with_session
from hub.client.events import Events
from hub.client.materials import Materials
from hub.client.runs import Runs
from hub.client.tasks import ENDED, Tasks
from store.errors import Code, HubError
from store.jsontext import Json, JsonObject

_LONG_POLL_MS = 30_000
_TOLD = {
    "task.running": "A worker has taken it.",
    "run.loaded": "{harness} {version} has loaded the skill.",
    "run.call": "It calls {tool}.",
}


@click.command("run")
@click.argument("skill")
@click.argument("source", metavar="[JSON]", default="{}")
@click.option(
    "--trial", is_flag=True, help="Try a draft: SKILL is its folder, or an agent's or command's file."
)
@click.option("--from", "harness", metavar="HARNESS", help="Whose format the draft has. [default: detected]")
@click.option("--tool", "tools", metavar="NAME", multiple=True, help="Give it only these tools.")
@click.option("--runner", metavar="NAME", help="[default: the only one, or the one called default]")
@click.option("--worker", metavar="NAME", help="A remote worker. [default: the hub's own]")
@click.option("--private", is_flag=True, help="Keep it from the others in the scope.")
@click.option("--key", "idempotencyKey", metavar="KEY", help="With the same key, follow the same run again.")
@click.option(
    "--output",
    "-o",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where its files go. [default: a new folder named after the task]",
)
@with_session
def run(
    session: Session,
    skill: str,
    source: str,
    trial: bool,
    harness: str | None,
    folder: Path | None,
    **options: Json,
) -> None:
    """Run an approved skill at the hub, follow it, and download its files.

    JSON is its input: an object, @FILE, or - for stdin. Leaving the command does not cancel the run.
    """
    runs, options["input"] = Runs(session.client), inputs.json_object(source)
    accepted = _try(runs, Path(skill), harness, options) if trial else runs.start(skill, **options)
    output.note(f"Accepted as {accepted['taskId']}. To stop it: `hub task cancel {accepted['taskId']}`")
    task = _follow(session, accepted["taskId"])
    if task["result"] is None:
        raise HubError.from_json(task["error"]).with_details(taskId=task["taskId"], phase=task["phase"])
    found = task["result"]["structuredContent"]
    for artifact in found["artifacts"]:
        _save(Materials(session.client), artifact, folder or Path(task["taskId"]))
    session.report(task, found["modelJudgment"]["answer"] or "The model gave no last answer.")


def _try(runs: Runs, folder: Path, harness: str | None, options: JsonObject) -> Json:
    from hub.harness.importing.scan import scan

    batch = scan(folder, harness)
    if batch.problems:
        raise HubError(Code.INVALID_PAYLOAD, f"Cannot try {batch.problems[0]}")
    return runs.try_draft(batch.harness, batch.request()["files"], **options)


def _follow(session: Session, task_id: str) -> Json:
    after = 0
    while True:
        page = Events(session.client).of_task(task_id, after, wait_ms=_LONG_POLL_MS)
        after = page["after"]
        for event in page["items"]:
            if told := _TOLD.get(event["type"]):
                output.note(told.format_map(event | event["facts"]))
        if (task := Tasks(session.client).result(task_id))["phase"] in ENDED and not page["hasMore"]:
            return task


def _save(materials: Materials, artifact: JsonObject, folder: Path) -> None:
    path, content = folder / artifact["name"], materials.download(artifact["id"], artifact["sha256"])
    if not path.resolve().is_relative_to(folder.resolve()) or (
        path.exists() and path.read_bytes() != content
    ):
        command = "hub materials download {id} --sha256 {sha256}".format_map(artifact)
        message = f"{path} is taken. Get this output with `{command}`."
        raise HubError(Code.STATE_CONFLICT, message)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    output.note(f"Wrote {path} ({len(content):,} bytes).")
