"""What a run is besides its task, and which calls are its children."""

from functools import cached_property
from typing import TypedDict

from attrs import frozen

from store import jsontext
from store.assets import records as assets
from store.database import Reader, Transaction
from store.jsontext import JsonObject
from store.providers import pinned

SKILL = "skill-package"
TRIED = (SKILL, "agent", "command")  # the kinds that have trials


@frozen
class Run:
    task_id: str
    revision_id: str
    trial: bool
    runner: str | None
    worker: str | None
    _tools: bytes
    _confirmed: bytes
    _trigger: bytes
    token_id: str | None
    harness: str | None
    harness_version: str | None

    @cached_property
    def tools(self) -> frozenset[str]:
        return frozenset(jsontext.decode(self._tools))

    @cached_property
    def confirmed(self) -> frozenset[str]:
        return frozenset(jsontext.decode(self._confirmed))

    @cached_property
    def trigger(self) -> JsonObject:
        return dict(jsontext.decode(self._trigger))


def get(db: Reader, task_id: str) -> Run:
    [run] = db.records(Run, "SELECT * FROM runs WHERE task_id = ?", task_id)
    return run


def of_token(db: Reader, token_id: str) -> Run | None:
    return db.record(Run, "SELECT * FROM runs WHERE token_id = ?", token_id)


def of_task(db: Reader, task_id: str) -> Run | None:
    """The run that this task is, or whose call it is."""
    return db.record(Run, "SELECT * FROM runs WHERE task_id = ?", parent_of(db, task_id) or task_id)


def parent_of(db: Reader, task_id: str) -> str | None:
    run_id: str | None = db.value("SELECT run_id FROM run_calls WHERE task_id = ?", task_id)
    return run_id


def revoke_token(tx: Transaction, task_id: str) -> None:
    sql = "UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL"
    tx.run(sql, tx.now, get(tx, task_id).token_id)


class RunCall(TypedDict):
    taskId: str
    tool: str
    phase: str
    evidenceId: str | None


def calls(db: Reader, run_id: str) -> list[RunCall]:
    rows = db.rows(
        "SELECT id, tool, phase, evidence_id FROM run_calls CROSS JOIN tasks ON id = task_id "
        "WHERE run_id = ? ORDER BY id",
        run_id,
    )
    return [
        RunCall(taskId=call_id, tool=tool, phase=phase, evidenceId=kept)
        for call_id, tool, phase, kept in rows
    ]


def artifacts(db: Reader, run_id: str) -> list[JsonObject]:
    sql = "SELECT id, sha256 FROM materials WHERE task_id = ? AND kind = 'artifact'"
    return [dict(row) for row in db.rows(sql, run_id)]


def read_restricted(db: Reader, run_id: str) -> bool:
    """Whether it called a provider whose results must never be opened to the whole scope."""
    sql = (
        "SELECT DISTINCT revision_id FROM run_calls c CROSS JOIN tasks t ON t.id = c.task_id "
        "JOIN operations USING (fence) WHERE run_id = ?"
    )
    return any(pinned.provider(db, revision_id).private for revision_id in db.values(sql, run_id))


class SkillName(TypedDict):
    id: str
    name: str
    revision: int
    version: str | None


def skill_of(db: Reader, run_id: str) -> SkillName:
    [(skill_id, name, number, version)] = db.rows(
        "SELECT a.id, name, number, CAST(manifest AS TEXT) ->> 'version' "
        "FROM runs JOIN revisions r ON r.id = runs.revision_id JOIN assets a ON a.id = asset_id "
        "WHERE task_id = ?",
        run_id,
    )
    return {"id": skill_id, "name": name, "revision": number, "version": version}


class HarnessVersion(TypedDict):
    harness: str
    version: str | None


class RunView(TypedDict):
    skill: str
    revision: int
    sha256: str
    trial: bool
    trigger: JsonObject
    tools: list[str]
    loadedBy: HarnessVersion | None
    calls: list[RunCall]


class RunRelation(TypedDict):
    run: RunView | None
    parentTaskId: str | None


def view(db: Reader, task_id: str) -> RunRelation:
    """What a task's detail says of it as a run, or as a run's call."""
    run = of_task(db, task_id)
    if run is None or run.task_id != task_id:
        return {"run": None, "parentTaskId": run.task_id if run else None}
    revision = assets.revision(db, run.revision_id)
    described: RunView = {
        "skill": assets.asset(db, revision.asset_id).name,
        "revision": revision.number,
        "sha256": revision.sha256,
        "trial": bool(run.trial),
        "trigger": run.trigger,
        "tools": sorted(run.tools),
        "loadedBy": {"harness": run.harness, "version": run.harness_version} if run.harness else None,
        "calls": calls(db, task_id),
    }
    return {"run": described, "parentTaskId": None}
