"""What a caller sees of materials: one record, or a page of them, newest first."""

import heapq
from collections.abc import Iterable
from typing import Annotated, TypeAlias, TypedDict

from attrs import evolve, frozen
from msgspec import Meta

from store import jsontext
from store.database import Reader
from store.identity import scopes
from store.identity.callers import Caller, name_of
from store.identity.scopes import EVERYONE
from store.ids import Timestamp, rfc3339
from store.materials import records
from store.materials.records import Material, MaterialFacts, Sort
from store.shapes import Line, Name, PageSize

Cursor: TypeAlias = Annotated[
    str, Meta(pattern=r"^[0-9a-f]{25}\Z", description="the cursor of an earlier page")
]

_PREFIX = len("rec_")  # after its prefix, the id of a record or of a task sorts by time
_CLAIM_STATES = {"draft": "proposed", "running": "published", "disabled": "withdrawn"}
_CURRENT = """CASE m.kind
    WHEN 'original' THEN EXISTS (SELECT 1 FROM sources WHERE current_id = m.record_id)
    WHEN 'claim' THEN EXISTS (
        SELECT 1 FROM assets WHERE scope_id = m.scope_id AND kind = 'claim' AND name = m.id AND state = 'running'
    )
    ELSE TRUE END"""


@frozen(kw_only=True)
class Filter:
    """Without `source`, only a source's current revision is taken. A claim is taken while it is published."""

    scope: Name | None = None
    kind: Sort | None = None
    source: Line | None = None
    task: Line | None = None
    cursor: Cursor | None = None
    limit: PageSize = 50


def condition(caller: Caller, wanted: Filter) -> tuple[str, list[object]]:
    """SQL that holds for a row `m` of `materials` which the caller may read and wants, and its parameters."""
    scope_ids = jsontext.encode([scope.id for scope in caller.scopes(wanted.scope)]).decode()
    tests = {
        "m.scope_id IN (SELECT value FROM json_each(?))": scope_ids,
        "m.reader_id IN ('', ?)": caller.id,
        "m.kind = ?": wanted.kind,
        "m.task_id = ?": wanted.task,
        "m.record_id IN (SELECT record_id FROM source_revisions WHERE source_id = ?)": wanted.source,
        "m.record_id < ?": wanted.cursor and f"rec_{wanted.cursor}",
    }
    stated = {test: value for test, value in tests.items() if value is not None}
    return " AND ".join([*stated, "TRUE" if wanted.source else _CURRENT]), list(stated.values())


def page(db: Reader, caller: Caller, wanted: Filter) -> tuple[list[Material], str | None]:
    """The page, and the cursor of the next if there is one."""
    found: dict[str, str] = {}
    for kind in [wanted.kind] if wanted.kind else Sort:
        found |= (
            _evidence(db, caller, wanted)
            if kind is Sort.EVIDENCE
            else _kept(db, caller, evolve(wanted, kind=kind))
        )
    keys, cursor = first_page(found, wanted)
    return [
        records.get(db, key) if key.startswith("rec_") else records.resolve(db, caller, found[key])
        for key in keys
    ], cursor


def _kept(db: Reader, caller: Caller, wanted: Filter) -> dict[str, str]:
    where, params = condition(caller, wanted)
    sql = f"SELECT record_id, id FROM materials m WHERE {where} ORDER BY record_id DESC LIMIT ?"
    return {row[0]: row[1] for row in db.rows(sql, *params, wanted.limit + 1)}


def _evidence(db: Reader, caller: Caller, wanted: Filter) -> dict[str, str]:
    """The evidence of each delivered task, by the task's id."""
    # One upper bound, since SQLite would seek to only one of two and read its way to the other.
    end = min(f"{wanted.task}!" if wanted.task else "~", f"tsk_{wanted.cursor or '~'}")
    return {
        row[0]: row[1]
        for scope in ([] if wanted.source else caller.scopes(wanted.scope))
        for reader_id in (EVERYONE, caller.id)
        for row in db.rows(
            "SELECT id, evidence_id FROM tasks WHERE scope_id = ? AND reader_id = ? AND evidence_id IS NOT NULL "
            "AND id >= ? AND id < ? ORDER BY id DESC LIMIT ?",
            scope.id,
            reader_id,
            wanted.task or "",
            end,
            wanted.limit + 1,
        )
    }


def first_page(keys: Iterable[str], wanted: Filter) -> tuple[list[str], str | None]:
    newest = heapq.nlargest(wanted.limit + 1, keys, key=lambda key: key[_PREFIX:])
    return newest[: wanted.limit], newest[-2][_PREFIX:] if len(newest) > wanted.limit else None


class MaterialView(MaterialFacts):
    id: str
    kind: Annotated[str, Sort]
    scope: str
    name: str
    sha256: str
    size: int
    mediaType: str
    private: bool
    author: str
    taskId: str | None
    createdAt: Timestamp
    search: str | None
    downloadPath: str


class KeptMaterial(MaterialView):
    deduplicated: bool


class Continuation(TypedDict):
    cursor: str | None
    hasMore: bool


class MaterialPage(Continuation):
    items: list[MaterialView]


def continuation(cursor: str | None) -> Continuation:
    return {"cursor": cursor, "hasMore": cursor is not None}


def view(db: Reader, material: Material) -> MaterialView:
    shown: MaterialView = {
        "id": material.id,
        "kind": material.kind,
        "scope": scopes.get(db, material.scope_id).name,
        "name": material.name,
        "sha256": material.sha256,
        "size": material.size,
        "mediaType": material.media_type,
        "private": material.reader_id != EVERYONE,
        "author": name_of(db, material.principal_id),
        "taskId": material.task_id,
        "createdAt": rfc3339(material.created_at),
        "search": db.value("SELECT state FROM search_states WHERE record_id = ?", material.record_id),
        "downloadPath": f"/v1/materials/{material.id}/content?sha256={material.sha256}",
        **material.facts,
    }
    if material.kind == Sort.CLAIM:
        [(asset_id, state)] = db.rows(
            "SELECT id, state FROM assets WHERE scope_id = ? AND kind = 'claim' AND name = ?",
            material.scope_id,
            material.id,
        )
        shown |= {"assetId": asset_id, "state": _CLAIM_STATES.get(state, state)}
    return shown
