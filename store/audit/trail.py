"""Reading the audit. A page looks at a bounded stretch of it, however rare the matches are."""

from bisect import bisect_left
from datetime import datetime
from typing import Annotated, NotRequired, TypeAlias, TypedDict

from attrs import frozen
from msgspec import Meta

from store import audit, jsontext
from store.database import Reader, Row, Transaction
from store.errors import Code, HubError, not_found
from store.identity import policy
from store.identity.callers import Caller
from store.identity.roles import Action, TokenKind
from store.ids import DAY, Timestamp, instant_of, rfc3339
from store.jsontext import JsonObject
from store.shapes import Line, Name
from store.tasks import records as tasks
from store.tasks.records import Phase

Moment: TypeAlias = Annotated[datetime, Meta(tz=True)]

STRETCH = 20_000
_END = 2**62

_PAGE = """
SELECT a.*, p.name AS principal, k.kind AS token_kind, k.name AS token_name, t.phase, t.error, t.evidence_id
FROM audit a LEFT JOIN principals p ON p.id = a.principal_id LEFT JOIN tokens k ON k.id = a.token_id
LEFT JOIN tasks t ON t.id = a.task_id AND a.action = 'tool.call'
WHERE {among} AND seq > ?2 AND seq <= ?3 AND at >= ?4 AND at < ?5
AND (?6 IS NULL OR a.principal_id IN (SELECT id FROM principals WHERE name = ?6))
AND (?7 IS NULL OR action = ?7 OR instr(action, ?7 || '.') = 1) AND (?8 IS NULL OR subject = ?8)
ORDER BY seq {order} LIMIT ?10
"""


@frozen
class Filter:
    principal: Name | None = None
    action: Line | None = None  # a whole action, or what stands before its dot
    subject: Line | None = None
    task_id: Line | None = None
    since: Moment | None = None
    until: Moment | None = None
    after: Annotated[int, Meta(ge=0, le=_END)] = 0
    before: Annotated[int, Meta(ge=1, le=_END)] | None = None  # with it, the page is newest first
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100
    scope: Name | None = None


class TokenName(TypedDict):
    id: str
    kind: TokenKind
    name: str | None


class AuditEntry(TypedDict):
    seq: int
    at: Timestamp
    scope: str
    principal: str | None
    token: TokenName | None
    action: str
    subject: str
    taskId: str | None
    facts: JsonObject
    # Of a call.
    outcome: NotRequired[Phase]
    code: NotRequired[str | None]
    evidenceId: NotRequired[str | None]


class AuditPage(TypedDict):
    """It has whichever of `after` and `before` goes on in the order that was asked for."""

    items: list[AuditEntry]
    after: NotRequired[int]
    before: NotRequired[int]
    hasMore: bool


def page(db: Reader, caller: Caller, wanted: Filter) -> AuditPage:
    """Oldest first, unless it is `before` something. A page may be short, or empty, and still have more after it."""
    scope = caller.scope(wanted.scope, Action.MANAGE)
    since = instant_of(wanted.since) if wanted.since else 0
    until = instant_of(wanted.until) if wanted.until else _END
    head = db.value("SELECT max(seq) FROM audit WHERE scope_id = ?", scope.id) or 0
    # Entries are in order of time, except where the host's clock was set back; a day allows for that.
    after = max(wanted.after, _last_before(db, since - DAY, head))
    head = _last_before(db, until + DAY, head) if wanted.until else head
    matching = since, until, wanted.principal, wanted.action, wanted.subject, wanted.task_id, wanted.limit
    among = _narrowest_index(wanted)

    def edge_of_stretch(behind: str, order: str, seq: int) -> int | None:
        """A task's entries are found through an index, so they need no bound."""
        sql = (
            f"SELECT seq FROM audit a WHERE {among} AND seq {behind} ? ORDER BY seq {order} LIMIT 1 OFFSET ?"
        )
        return None if wanted.task_id else db.value(sql, scope.id, seq, STRETCH)

    if wanted.before:
        before = min(wanted.before, head + 1)
        start = max(edge_of_stretch("<", "DESC", before) or 0, after)
        rows = db.rows(_PAGE.format(among=among, order="DESC"), scope.id, start, before - 1, *matching)
        reached = rows[-1]["seq"] if len(rows) == wanted.limit else start + 1
        items = [_entry(row, scope.name) for row in rows]
        return {"items": items, "before": reached, "hasMore": reached > after + 1}
    end = min(edge_of_stretch(">", "ASC", after) or head, head)
    rows = db.rows(_PAGE.format(among=among, order="ASC"), scope.id, after, end, *matching)
    reached = rows[-1]["seq"] if len(rows) == wanted.limit else max(end, after)
    return {"items": [_entry(row, scope.name) for row in rows], "after": reached, "hasMore": reached < head}


class CallName(TypedDict):
    taskId: str
    tool: str


def open_bodies(tx: Transaction, caller: Caller, task_id: str, reason: str | None) -> CallName:
    """Record that an administrator reads a call, before they get to."""
    task = tasks.get(tx, task_id)
    caller.require(Action.MANAGE)
    if task.tool is None or not caller.may(Action.MANAGE, task.scope_id):
        raise not_found("such task")
    if not policy.of(tx, task.scope_id).audit_bodies:
        message = "This scope's policy keeps the bodies of calls from administrators (auditBodies is off)."
        raise HubError(Code.FORBIDDEN_ACTION, message)
    audit.record(tx, caller, task.scope_id, "audit.open", task.tool, task.id, reason=reason)
    return {"taskId": task.id, "tool": task.tool}


def _narrowest_index(wanted: Filter) -> str:
    """The condition that makes SQLite read it."""
    if wanted.task_id:
        return "a.task_id = ?9 AND +a.scope_id = ?1"  # the plus keeps SQLite off the scope's index
    if wanted.action in (None, "tool", "tool.call"):
        return "a.scope_id = ?1"
    return "a.scope_id = ?1 AND a.action <> 'tool.call'"


def _last_before(db: Reader, instant: int, head: int) -> int:
    """The seq up to which all entries are older than the instant, found by bisection."""

    def time_of(seq: int) -> int:
        return int(db.value("SELECT at FROM audit WHERE seq > ? ORDER BY seq LIMIT 1", seq))

    return bisect_left(range(head), instant, key=time_of)


def _entry(row: Row, scope: str) -> AuditEntry:
    token = TokenName(id=row["token_id"], kind=row["token_kind"], name=row["token_name"])
    entry: AuditEntry = {
        "seq": row["seq"],
        "at": rfc3339(row["at"]),
        "scope": scope,
        "principal": row["principal"],
        "token": token if row["token_id"] else None,
        "action": row["action"],
        "subject": row["subject"],
        "taskId": row["task_id"],
        "facts": jsontext.decode(row["facts"]),
    }
    if row["phase"]:
        code = row["error"] and jsontext.decode(row["error"])["code"]
        entry |= {"outcome": row["phase"], "code": code, "evidenceId": row["evidence_id"]}
    return entry
