"""What each queue is made of. To add a group, write its query and give it a line in `QUEUES`."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from attrs import frozen

from store import jsontext
from store.assets import eligibility
from store.database import Reader
from store.identity.callers import Caller
from store.identity.policy import Bucket
from store.identity.roles import Action
from store.identity.scopes import EVERYONE, Scope
from store.providers import drift


@frozen
class Viewpoint:
    """One person's view of one scope."""

    db: Reader
    caller: Caller
    scope: Scope
    now: int
    silence: int  # after which a worker is offline
    horizon: int  # what ended badly up to this instant is no longer an exception


# A SELECT of id, task_id, title and since, and its values. A NULL title stands for the task's own.
Query: TypeAlias = tuple[str, *tuple[object, ...]]


@frozen
class Group:
    queries: Callable[[Viewpoint], Iterator[Query]]
    needs: Action = Action.READ  # whoever has this in no scope is told that the group is omitted
    tenant_wide: bool = False  # the same from every scope, so only one is asked


def _approvals(at: Viewpoint) -> Iterator[Query]:
    yield (
        "SELECT a.id, task_id, iif(reader_id = '', NULL, tool), a.created_at "
        "FROM approvals a INDEXED BY pending_approvals CROSS JOIN tasks t ON t.id = task_id "
        "WHERE status = 'pending' AND expires_at > ? AND a.scope_id = ? AND (applicant_id <> ? OR ?)",
        at.now,
        at.scope.id,
        at.caller.id,
        eligibility.decides_own(at.db, at.caller.id, at.scope.id),
    )


def _inputs(at: Viewpoint) -> Iterator[Query]:
    yield (
        "SELECT id, task_id, NULL, created_at FROM pending_inputs "
        "WHERE status = 'open' AND owner_id = ? AND scope_id = ? AND expires_at > ?",
        at.caller.id,
        at.scope.id,
        at.now,
    )


def _confirmations(at: Viewpoint) -> Iterator[Query]:
    yield (
        "SELECT id, NULL, summary, created_at FROM confirmations "
        "WHERE confirmed_at IS NULL AND principal_id = ? AND scope_id = ? AND expires_at > ?",
        at.caller.id,
        at.scope.id,
        at.now,
    )


def _submitted(at: Viewpoint) -> Iterator[Query]:
    yield (
        "SELECT id, id, NULL, created_at FROM tasks INDEXED BY submitted_tasks "
        "WHERE (phase = 'waiting-review' OR phase = 'waiting-input' "
        "OR (flow NOT GLOB 'tool-call/*' AND (phase = 'queued' OR phase = 'running'))) "
        "AND principal_id = ? AND scope_id = ?",
        at.caller.id,
        at.scope.id,
    )


def _assigned(at: Viewpoint) -> Iterator[Query]:
    yield (
        "SELECT id, id, NULL, assigned_at FROM assignments CROSS JOIN tasks ON id = task_id "
        "WHERE open AND assignee_id = ? AND scope_id = ? AND reader_id IN ('', assignee_id)",
        at.caller.id,
        at.scope.id,
    )


def _tasks_in(phase: str, at: Viewpoint, after: int) -> Iterator[Query]:
    for reader_id in (EVERYONE, at.caller.id):
        yield (
            "SELECT id, id, NULL, updated_at FROM tasks INDEXED BY exceptional_tasks "
            f"WHERE phase = '{phase}' AND scope_id = ? AND reader_id = ? AND updated_at > ?",
            at.scope.id,
            reader_id,
            after,
        )


def _requests_that_are(status: str, at: Viewpoint) -> Iterator[Query]:
    # An approval lapses when the next one of its task is asked for, or else with its task.
    yield (
        "SELECT a.id, task_id, NULL, coalesce("
        "(SELECT min(created_at) FROM approvals later WHERE later.task_id = a.task_id AND later.id > a.id), "
        "min(expires_at, updated_at)) AS since "
        "FROM approvals a INDEXED BY lapsed_approvals CROSS JOIN tasks t ON t.id = task_id "
        f"WHERE status = '{status}' AND a.scope_id = ? AND expires_at > ? AND since > ? AND reader_id IN ('', ?)",
        at.scope.id,
        at.horizon,
        at.horizon,
        at.caller.id,
    )
    yield (
        "SELECT id, task_id, NULL, closed_at FROM pending_inputs "
        f"WHERE status = '{status}' AND owner_id = ? AND scope_id = ? AND closed_at > ?",
        at.caller.id,
        at.scope.id,
        at.horizon,
    )


def _offline_workers(at: Viewpoint) -> Iterator[Query]:
    yield (
        "SELECT id, NULL, name, coalesce(last_seen_at + ?, created_at) "
        "FROM workers CROSS JOIN principals ON id = principal_id "
        "WHERE tenant_id = ? AND revoked_at IS NULL AND coalesce(last_seen_at, 0) <= ?",
        at.silence,
        at.scope.tenant_id,
        at.now - at.silence,
    )


def _drifted_providers(at: Viewpoint) -> Iterator[Query]:
    if drifted := [each["providerId"] for each in drift.of_scope(at.db, at.scope.id)]:
        yield (
            "SELECT id, NULL, name, (SELECT min(noticed_at) FROM drift WHERE provider_id = assets.id) "
            "FROM assets WHERE id IN (SELECT value FROM json_each(?))",
            jsontext.encode(drifted).decode(),
        )


def _failed_admissions(at: Viewpoint) -> Iterator[Query]:
    yield (
        "SELECT r.id, NULL, name || ': ' || error_code, r.created_at "
        "FROM bot_runs r INDEXED BY failed_bot_runs CROSS JOIN assets a ON a.id = bot_id "
        "WHERE status = 'failed' AND reader_id = ? AND scope_id = ? AND r.created_at > ?",
        at.caller.id,
        at.scope.id,
        at.horizon,
    )


def _orphaned_bots(at: Viewpoint) -> Iterator[Query]:
    yield (
        "SELECT id, NULL, name, since FROM orphaned_bots CROSS JOIN assets ON id = bot_id "
        "WHERE scope_id = ? AND since > ?",
        at.scope.id,
        at.horizon,
    )


QUEUES: Mapping[Bucket, Mapping[str, Group]] = {
    "awaitingMyApproval": {"approvals": Group(_approvals, Action.DECIDE)},
    "awaitingMyResponse": {"inputs": Group(_inputs), "confirmations": Group(_confirmations)},
    "submittedByMe": {"tasks": Group(_submitted)},
    "ownedByMe": {"tasks": Group(_assigned)},
    "exceptions": {
        "unknown": Group(lambda at: _tasks_in("unknown", at, 0)),
        "failed": Group(lambda at: _tasks_in("failed", at, at.horizon)),
        "expiredRequests": Group(lambda at: _requests_that_are("expired", at)),
        "supersededRequests": Group(lambda at: _requests_that_are("superseded", at)),
        "failedAdmissions": Group(_failed_admissions),
        "orphanedBots": Group(_orphaned_bots, Action.MANAGE),
        "offlineWorkers": Group(_offline_workers, Action.MANAGE, tenant_wide=True),
        "driftedProviders": Group(_drifted_providers, Action.MANAGE),
    },
}
