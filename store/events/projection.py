"""The one shape that an event has in every feed: metadata inline, the body by reference."""

from typing import NamedTuple, NotRequired, TypedDict, cast

from store import blobs, jsontext, outbox
from store.blobs import Blob
from store.database import Reader
from store.errors import Code, HubError, not_found
from store.identity import scopes
from store.identity.callers import Caller
from store.ids import Timestamp, rfc3339
from store.jsontext import JsonObject
from store.tasks import records as tasks
from store.tasks.records import Phase

_PHASE_OF = {f"task.{phase}": phase.value for phase in Phase}


class Event(NamedTuple):
    """A row of `outbox`."""

    seq: int
    at: int
    type: str
    scope_id: str
    reader_id: str
    task_id: str | None
    body_sha256: str | None
    facts: bytes
    notifies: bool


class _FixedFacts(TypedDict):
    """Every event has these, null where they do not apply."""

    status: str | int | None  # a number for a run's HTTP request
    code: str | None
    reason: str | None
    tool: str | None
    fence: int | None
    ruleVersion: int | None
    verdict: str | None
    runId: str | None
    approvalId: str | None
    evidenceId: str | None
    supersededBy: str | None


class RetainedMaterial(TypedDict):
    id: str
    sha256: str
    downloadPath: str


class EventContent(TypedDict):
    sha256: str
    size: int | None
    downloadPath: str
    retained: NotRequired[list[RetainedMaterial]]


class EventView(_FixedFacts):
    seq: int
    type: str
    at: Timestamp
    scope: str
    taskId: str | None
    facts: JsonObject  # what else its writer stated
    content: EventContent | None


def project(db: Reader, caller: Caller, event: Event, name: str) -> EventView:
    facts = jsontext.decode(event.facts)
    fixed = cast(_FixedFacts, {key: facts.pop(key, None) for key in _FixedFacts.__annotations__})
    fixed["status"] = fixed["status"] or _PHASE_OF.get(event.type)
    has_content = event.task_id is not None and caller.reads(event.scope_id, event.reader_id)
    return {
        "seq": event.seq,
        "type": name,
        "at": rfc3339(event.at),
        "scope": scopes.get(db, event.scope_id).name,
        "taskId": event.task_id,
        **fixed,
        "facts": facts,
        "content": _content(db, event, fixed["evidenceId"], facts) if has_content else None,
    }


def body(db: Reader, caller: Caller, seq: int) -> Blob:
    """What an event's `content` refers to, for those who may read its task."""
    event = db.record(Event, "SELECT * FROM outbox WHERE seq = ?", seq)
    if event is None and seq <= (floor := outbox.window(db).floor):
        message = "This event has left the window. Read its task, or the evidence that it retained."
        raise HubError(Code.CURSOR_EXPIRED, message, minCursor=floor)
    if event is None or event.task_id is None or not caller.reads(event.scope_id, event.reader_id):
        raise not_found("such event")
    tasks.readable(db, caller, event.task_id)
    if event.body_sha256:
        return blobs.find(db, event.body_sha256, event.task_id)
    return Blob(jsontext.sha256(event.facts), len(event.facts), event.facts)


def _content(db: Reader, event: Event, evidence_id: str | None, facts: JsonObject) -> EventContent:
    if event.body_sha256:
        sha256, size = event.body_sha256, blobs.size_of(db, event.body_sha256, event.task_id)
    else:
        sha256, size = jsontext.sha256(event.facts), len(event.facts)
    content: EventContent = {
        "sha256": sha256,
        "size": size,
        "downloadPath": f"/v1/events/{event.seq}/content",
    }
    retained: list[RetainedMaterial] = [
        artifact | {"downloadPath": "/v1/materials/{id}/content?sha256={sha256}".format_map(artifact)}
        for artifact in facts.get("artifacts", ())
    ]
    if evidence_id:
        digest = db.value("SELECT sha256 FROM evidence WHERE id = ?", evidence_id)
        path = f"/v1/evidence/{evidence_id}/content"
        retained.insert(0, {"id": evidence_id, "sha256": digest, "downloadPath": path})
    return content | {"retained": retained} if retained else content
