"""The queues' counts and items, measured against each scope's SLAs."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypedDict

from store.database import Reader, Row, Transaction
from store.errors import Code, HubError
from store.identity import policy
from store.identity.callers import Caller
from store.identity.policy import Bucket
from store.identity.roles import Action
from store.ids import DAY, Timestamp, rfc3339
from store.queues.groups import QUEUES, Group, Query, Viewpoint
from store.tasks.records import Phase

EXCEPTION_LIFE = 7 * DAY
MAX_COUNTED_EXCEPTIONS = 1000  # of one query: nothing else bounds how much can fail
_FIRST_ITEMS = 5
_NO_LIMIT = -1

_ENTRIES = "WITH entries (id, task_id, title, since) AS ({})"
_COUNT = """
    SELECT count(*), min(since), count(*) FILTER (WHERE coalesce(due_at, since + ?) < ?)
    FROM (SELECT task_id, since FROM entries ORDER BY since LIMIT ?) LEFT JOIN assignments USING (task_id)"""
_ITEMS = """
    SELECT e.id, e.task_id, coalesce(e.title, t.title) AS title, since, phase, due_at
    FROM (SELECT * FROM entries WHERE (since, id) > (?, ?) ORDER BY since, id LIMIT ?) e
    LEFT JOIN tasks t ON t.id = e.task_id LEFT JOIN assignments a ON a.task_id = e.task_id"""


class QueueItem(TypedDict):
    id: str
    group: str
    scope: str
    taskId: str | None
    title: str
    phase: Phase | None
    since: Timestamp
    dueAt: Timestamp
    overSla: bool
    position: str


class QueueFigures(TypedDict):
    count: int
    capped: bool
    oldestWaitMs: int | None
    overSla: int


class CountedGroup(QueueFigures):
    omitted: Literal[False]


class OmittedGroup(TypedDict):
    count: None
    omitted: Literal[True]
    reason: str


class QueueView(QueueFigures):
    slaMs: int | None
    slaMsByScope: dict[str, int]
    groups: dict[str, CountedGroup | OmittedGroup]
    items: list[QueueItem]


class Dismissal(TypedDict):
    dismissedUpTo: Timestamp


class _Tally(NamedTuple):
    total: int
    oldest: int | None
    over_sla: int


class _Source(NamedTuple):
    group: str
    at: Viewpoint
    sla: int
    query: Query

    def rows(self, select: str, *values: object) -> list[Row]:
        entries, *own_values = self.query
        return self.at.db.rows(_ENTRIES.format(entries) + select, *own_values, *values)


def summary(
    db: Reader, caller: Caller, scope_name: str | None, now: int, silence: int
) -> dict[Bucket, QueueView]:
    with db.snapshot():
        viewpoints = _viewpoints(db, caller, scope_name, now, silence)
        return {queue: _queue(queue, viewpoints, now) for queue in QUEUES}


def items(
    db: Reader,
    caller: Caller,
    scope_name: str | None,
    now: int,
    silence: int,
    queue: Bucket,
    group: str | None,
    after: str | None,
    limit: int,
) -> list[QueueItem]:
    """Longest waiting first. `after` is the `position` of the last item of the page before."""
    if group is not None and group not in QUEUES[queue]:
        raise HubError(Code.INVALID_PAYLOAD, f"The groups of {queue} are: {', '.join(QUEUES[queue])}.")
    sources = _sources(queue, _viewpoints(db, caller, scope_name, now, silence))
    return _first_items([source for source in sources if group in (None, source.group)], after, limit)


def dismiss_exceptions(tx: Transaction, caller: Caller, scope_name: str | None) -> Dismissal:
    """For this person only. What still needs something done, such as an unknown, stays."""
    for scope in caller.scopes(scope_name, Action.MANAGE_OWN):
        tx.run("INSERT OR REPLACE INTO dismissals VALUES (?, ?, ?)", caller.id, scope.id, tx.now)
    return {"dismissedUpTo": rfc3339(tx.now)}


def _viewpoints(
    db: Reader, caller: Caller, scope_name: str | None, now: int, silence: int
) -> list[Viewpoint]:
    dismissed = {
        row[0]: row[1]
        for row in db.rows("SELECT scope_id, up_to FROM dismissals WHERE principal_id = ?", caller.id)
    }
    return [
        Viewpoint(db, caller, scope, now, silence, max(now - EXCEPTION_LIFE, dismissed.get(scope.id, 0)))
        for scope in caller.scopes(scope_name)
    ]


def _applicable(group: Group, viewpoints: Sequence[Viewpoint]) -> list[Viewpoint]:
    entitled = [at for at in viewpoints if at.caller.may(group.needs, at.scope.id)]
    return entitled[:1] if group.tenant_wide else entitled


def _sla(queue: Bucket, at: Viewpoint) -> int:
    return policy.of(at.db, at.scope.id).sla_ms[queue]


def _sources(queue: Bucket, viewpoints: Sequence[Viewpoint]) -> Iterator[_Source]:
    for name, group in QUEUES[queue].items():
        for at in _applicable(group, viewpoints):
            yield from (_Source(name, at, _sla(queue, at), query) for query in group.queries(at))


def _queue(queue: Bucket, viewpoints: Sequence[Viewpoint], now: int) -> QueueView:
    limit = MAX_COUNTED_EXCEPTIONS if queue == "exceptions" else _NO_LIMIT
    tallies = [
        (source, _Tally(*source.rows(_COUNT, source.sla, now, limit)[0]))
        for source in _sources(queue, viewpoints)
    ]
    groups: dict[str, CountedGroup | OmittedGroup] = {
        name: {
            **_figures([tally for source, tally in tallies if source.group == name], limit, now),
            "omitted": False,
        }
        if _applicable(group, viewpoints)
        else {"count": None, "omitted": True, "reason": f"It takes {group.needs} in a scope."}
        for name, group in QUEUES[queue].items()
    }
    slas = {at.scope.name: _sla(queue, at) for at in viewpoints}
    agreed = set(slas.values()) or {policy.DEFAULT_SLA_MS[queue]}
    return {
        **_figures([tally for _, tally in tallies], limit, now),
        "slaMs": agreed.pop() if len(agreed) == 1 else None,
        "slaMsByScope": slas,
        "groups": groups,
        "items": _first_items([source for source, tally in tallies if tally.total], None, _FIRST_ITEMS),
    }


def _figures(tallies: Sequence[_Tally], limit: int, now: int) -> QueueFigures:
    oldest = min((tally.oldest for tally in tallies if tally.oldest is not None), default=None)
    return {
        "count": sum(tally.total for tally in tallies),
        "capped": any(tally.total == limit for tally in tallies),
        "oldestWaitMs": None if oldest is None else max(now - oldest, 0),
        "overSla": sum(tally.over_sla for tally in tallies),
    }


def _first_items(sources: Sequence[_Source], after: str | None, limit: int) -> list[QueueItem]:
    since, _, last_id = (after or "0.").partition(".")
    found = [(row, source) for source in sources for row in source.rows(_ITEMS, int(since), last_id, limit)]
    found.sort(key=lambda each: (each[0]["since"], each[0]["id"]))
    return [_item(row, source) for row, source in found[:limit]]


def _item(row: Row, source: _Source) -> QueueItem:
    due_at = row["since"] + source.sla if row["due_at"] is None else row["due_at"]
    return {
        "id": row["id"],
        "group": source.group,
        "scope": source.at.scope.name,
        "taskId": row["task_id"],
        "title": row["title"],
        "phase": row["phase"],
        "since": rfc3339(row["since"]),
        "dueAt": rfc3339(due_at),
        "overSla": due_at < source.at.now,
        "position": f"{row['since']}.{row['id']}",
    }
