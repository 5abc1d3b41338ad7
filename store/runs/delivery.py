"""From what a run left behind to artifacts, with what a script proved kept apart from what a model said."""

from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from attrs import frozen

from store import blobs, jsontext, shapes
from store.assets import records as assets
from store.database import Transaction
from store.errors import Code, HubError
from store.folder import DataFolder
from store.jsontext import JsonObject
from store.materials import artifacts, media
from store.materials.artifacts import Recipe
from store.materials.records import Content, Custody, MaterialName, Sha256
from store.outcomes import Answered, Lost
from store.runs import records, trials
from store.runs.orders import RunOrder
from store.tasks import leases, settlement
from store.tasks import records as tasks
from store.tasks.records import Task
from store.tasks.settlement import Result


@frozen
class Output:
    path: MaterialName
    data: bytes
    sha256: Sha256


@frozen
class Report:
    """A worker's word that the harness exited normally, and what it left."""

    answer: str | None
    outputs: tuple[Output, ...]


@frozen
class Product:
    answer: str | None
    contents: tuple[Content, ...]
    sanitized: bool


def prepare(folder: DataFolder, order: RunOrder, answered: Answered) -> Product:
    """Check the report, and store its files. This blocks on the disk."""
    report = shapes.parse(Report, jsontext.decode(answered.result))
    _require_outputs(order.outputs, {output.path for output in report.outputs})
    contents = tuple(_stored(folder, output) for output in report.outputs)
    return Product(report.answer, contents, answered.sanitized)


def deliver(tx: Transaction, fence: int, product: Product, input_life: int) -> bool:
    """Settle the run, and tell whether the report came in time to count."""
    held = leases.operation(tx, fence)
    if held.ended_at is not None or held.has_lapsed(tx.now):
        return settlement.report(tx, fence, Lost(leases.expired()), input_life)
    task, run = tasks.get(tx, held.task_id), records.get(tx, held.task_id)
    if run.harness is None:
        message = "The harness exited, but the skill was never seen to reach the model. Nothing is delivered."
        raise HubError(Code.RUNTIME_FAILED, message)
    trials.require_declared(tx, task.id, "the skill")
    made = _keep(tx, task, run.revision_id, product.contents)
    conclusion = {"origin": "script-conclusion", "skillLoaded": True, "exitStatus": 0, "outputs": made}
    judgment = {"origin": "model-judgment", "answer": product.answer}
    for finding, facts in ((conclusion, {"artifacts": records.artifacts(tx, task.id)}), (judgment, {})):
        body = blobs.prepare(tx.folder, jsontext.encode(finding))
        blobs.hold(tx, body, task.id)
        tasks.announce(tx, task, f"run.{finding['origin']}", body.sha256, **facts)
    found = {
        "artifacts": made,
        "scriptConclusion": conclusion,
        "modelJudgment": judgment,
        "calls": records.calls(tx, task.id),
    }
    lines = ["Output {name}: {id}, {size:,} bytes, SHA-256 {sha256}".format_map(each) for each in made]
    text = "\n".join([*lines, f"The model's last answer, which proves nothing: {product.answer or 'none'}"])
    result = jsontext.encode({"content": [{"type": "text", "text": text}], "structuredContent": found})
    return settlement.report(
        tx, fence, Result(blobs.prepare(tx.folder, result), product.sanitized), input_life
    )


def _require_outputs(declared: Iterable[str], written: Collection[str]) -> None:
    if missing := [path for path in declared if path not in written]:
        message = f"The run ended without its declared output {missing[0]!r}. Nothing is delivered."
        raise HubError(Code.RUNTIME_FAILED, message, missing=missing)


def _stored(folder: DataFolder, output: Output) -> Content:
    path = PurePosixPath(output.path)
    if path.is_absolute() or ".." in path.parts:
        raise HubError(Code.RUNTIME_FAILED, f"The output {output.path!r} is not in the output folder.")
    blob = blobs.prepare(folder, output.data)
    if blob.sha256 != output.sha256:
        raise HubError(
            Code.SOURCE_HASH_MISMATCH, f"The output {output.path!r} changed on its way to the hub."
        )
    return Content(output.path, blob, media.type_of(output.path))


def _keep(tx: Transaction, task: Task, revision_id: str, contents: Iterable[Content]) -> list[JsonObject]:
    """The same revision with the same input is the same work, so its outputs keep their ids."""
    revision = assets.revision(tx, revision_id)
    skill, restricted = assets.asset(tx, revision.asset_id), records.read_restricted(tx, task.id)
    custody = Custody(task.scope_id, task.principal_id, task.reader_id, restricted, task.id)
    made = []
    for content in contents:
        recipe = Recipe(f"{skill.name}/{content.name}", revision.sha256, task.input_sha256)
        artifact, _ = artifacts.keep(tx, custody, content, (), recipe)
        made.append(artifact.reference | {"name": artifact.name, "size": artifact.size})
    return made
