"""Calls, errors and latency over time, read from the operations as they are. No call writes anything for this.

Fences are consecutive and rise with time, so a period is a range of them. Of a range that is too long to read,
an even sample stands for the whole.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypedDict

from store import jsontext
from store.database import Reader
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import EVERYONE
from store.ids import Timestamp, rfc3339

PERIODS = 24
# A sample: neighbours share their pages, so it costs the same in a store of any size.
STRETCHES, STRETCH = 10, 25

_CALLS = """
    SELECT phase IN ('failed', 'unknown'), ended_at - dispatched_at, scope_id, reader_id
    FROM json_each(?) CROSS JOIN operations o ON o.fence = value CROSS JOIN tasks t ON t.id = task_id
    WHERE t.fence = o.fence AND tool IS NOT NULL"""


class _Call(NamedTuple):
    failed: bool
    latency: int | None
    weight: float  # how many calls it stands for


class CallSummary(TypedDict):
    calls: int
    errors: int
    p50Ms: int | None
    p95Ms: int | None
    estimated: bool


_Start = TypedDict("_Start", {"from": Timestamp})


class CallPeriod(_Start, CallSummary):
    pass


class CallFigures(CallSummary):
    periodMs: int
    periods: list[CallPeriod]


def of_calls(db: Reader, caller: Caller, scope_name: str | None, now: int, period: int) -> CallFigures:
    """An administrator counts all of a scope's calls, as the audit does. Others count what they can read."""
    scope_ids = {scope.id for scope in caller.scopes(scope_name)}

    def counts(scope_id: str, reader_id: str) -> bool:
        return scope_id in scope_ids and (
            reader_id in (EVERYONE, caller.id) or caller.may(Action.MANAGE, scope_id)
        )

    def sample(fences: range) -> list[_Call]:
        chosen = _spread(fences)
        rows = db.rows(_CALLS, jsontext.encode(chosen).decode())
        return [_Call(row[0], row[1], len(fences) / len(chosen)) for row in rows if counts(row[2], row[3])]

    starts = [(now // period - ago) * period for ago in reversed(range(PERIODS))]
    with db.snapshot():
        samples = [sample(fences) for fences in _ranges(db, starts)]
    return {
        **_summary([call for calls in samples for call in calls]),
        "periodMs": period,
        "periods": [
            {"from": rfc3339(at), **_summary(calls)} for at, calls in zip(starts, samples, strict=True)
        ],
    }


def _ranges(db: Reader, starts: Sequence[int]) -> list[range]:
    def leased_at(fence: int) -> int:
        return int(
            db.value("SELECT leased_at FROM operations WHERE fence >= ? ORDER BY fence LIMIT 1", fence)
        )

    end = db.value("SELECT coalesce(max(fence), 0) + 1 FROM operations")
    firsts = [bisect_left(range(end), start, lo=1, key=leased_at) for start in starts]
    return [range(first, following) for first, following in pairwise([*firsts, end])]


def _spread(fences: range) -> list[int]:
    if len(fences) <= STRETCHES * STRETCH:
        return list(fences)
    offsets = (number * len(fences) // STRETCHES for number in range(STRETCHES))
    return [fence for offset in offsets for fence in fences[offset : offset + STRETCH]]


def _summary(calls: Sequence[_Call]) -> CallSummary:
    timed = sorted((call.latency, call.weight) for call in calls if call.latency is not None)
    return {
        "calls": round(sum(call.weight for call in calls)),
        "errors": round(sum(call.weight for call in calls if call.failed)),
        "p50Ms": _percentile(timed, 0.5),
        "p95Ms": _percentile(timed, 0.95),
        "estimated": any(call.weight > 1 for call in calls),
    }


def _percentile(timed: Sequence[tuple[int, float]], share: float) -> int | None:
    left = share * sum(weight for _, weight in timed)
    for latency, weight in timed:
        if (left := left - weight) <= 0:
            return latency
    return None
