"""A run as a worker gets it, and what must still hold when it starts."""

from pathlib import PurePosixPath

from attrs import frozen

from store.assets import records as assets
from store.assets.records import Revision
from store.database import Reader
from store.errors import Code, HubError
from store.identity import callers, host_names, scopes
from store.identity.roles import ROLE_ACTIONS, Action, Role
from store.runs import records
from store.signals import Lane
from store.tasks.records import Task


@frozen
class RunOrder:
    task_id: str
    operation_id: str
    fence: int
    runner: str | None
    scope_names: tuple[str, ...]
    outputs: tuple[str, ...]


def order(db: Reader, task: Task, operation_id: str, fence: int) -> RunOrder:
    run = records.get(db, task.id)
    outputs = declared_outputs(assets.revision(db, run.revision_id))
    scope_names = host_names.of(scopes.get(db, task.scope_id))
    return RunOrder(task.id, operation_id, fence, run.runner, scope_names, outputs)


def lane_of(db: Reader, task: Task) -> Lane:
    run = records.get(db, task.id)
    skill_id, workers = assets.revision(db, run.revision_id).asset_id, (run.worker,) if run.worker else ()
    return Lane(task.scope_id, skill_id, task.principal_id, False, workers, runs=True)


def require_startable(db: Reader, task: Task) -> None:
    run = records.get(db, task.id)
    require_member(db, task.principal_id, task.scope_id)
    skill = assets.asset(db, assets.revision(db, run.revision_id).asset_id)
    if not run.trial and (skill.state, skill.revision_id) != ("running", run.revision_id):
        message = f"{skill.name} was disabled or changed before this run started. Nothing was run."
        raise HubError(Code.SOURCE_NOT_APPROVED, message)


def require_member(db: Reader, principal_id: str, scope_id: str) -> Role:
    role = callers.role_of(db, principal_id, scope_id)
    if role is None or Action.RUN not in ROLE_ACTIONS[role]:
        raise HubError(Code.FORBIDDEN_ACTION, "The run's owner may not run skills in this scope.")
    return role


def declared_outputs(revision: Revision) -> tuple[str, ...]:
    """Paths in the output folder. A skill lists them as text, as objects with a `path`, or as an object's keys."""
    paths = []
    for declared in revision.manifest.get("outputs", ()):
        path = declared.get("path") if isinstance(declared, dict) else declared
        pure = PurePosixPath(path if isinstance(path, str) and path.isprintable() else "")
        if not pure.parts or pure.is_absolute() or ".." in pure.parts:
            message = "Each of `outputs` in skillpack.json must be a path inside the output folder."
            raise HubError(Code.SKILLPACK_CHECK_FAILED, message)
        paths.append(str(pure))
    return tuple(paths)
