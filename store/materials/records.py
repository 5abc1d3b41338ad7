"""The record that every kind of material shares, and how an id is resolved for a caller."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from typing import Annotated, TypeAlias, TypedDict

from attrs import astuple, evolve, fields, frozen
from msgspec import Meta

from store import blobs, jsontext
from store.blobs import Blob
from store.database import Reader, Transaction
from store.errors import Code, HubError, not_found
from store.identity.callers import Caller
from store.identity.scopes import EVERYONE, Scope
from store.ids import new_id
from store.jsontext import Json
from store.providers import pinned
from store.runs import records as runs

JSON = "application/json"

MaterialName: TypeAlias = Annotated[
    str, Meta(pattern=r"^[^\x00-\x1f\x7f-\x9f]{1,500}\Z", description="1 to 500 characters on one line")
]
MediaType: TypeAlias = Annotated[
    str, Meta(pattern=r"^[!-~]{1,100}/[ -~]{0,100}[!-~]\Z", description="a media type such as text/plain")
]
Sha256: TypeAlias = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z", description="64 lower-case hex digits")]
References: TypeAlias = Annotated[list[str], Meta(min_length=1, max_length=500)]  # ids of materials


class Sort(StrEnum):
    ORIGINAL = "original"
    EVIDENCE = "evidence"
    ARTIFACT = "artifact"
    CLAIM = "claim"
    SNAPSHOT = "snapshot"


@frozen
class Content:
    name: str
    blob: Blob
    media_type: str


@frozen
class Custody:
    """Who brought a material in, and who may read it."""

    scope_id: str
    principal_id: str
    reader_id: str = EVERYONE
    restricted: bool = False
    task_id: str | None = None

    def narrowed_by(self, used: Sequence["Material"]) -> "Custody":
        """What is made of something private is private."""
        if all(material.reader_id == EVERYONE for material in used):
            return self
        restricted = self.restricted or any(material.restricted for material in used)
        return evolve(self, reader_id=self.principal_id, restricted=restricted)


class MaterialReference(TypedDict):
    """An id alone can stand for other bytes later; with the SHA it cannot."""

    id: str
    sha256: str


class MaterialFacts(TypedDict, total=False):
    """What only one kind of material has."""

    # Of an original.
    sourceId: str
    revision: int
    # Of an artifact.
    sources: list[MaterialReference]
    method: str
    methodVersion: str
    contractVersion: str
    # Of a claim.
    statement: str
    origin: str
    cites: list[MaterialReference]
    assetId: str
    state: str
    # Of a snapshot.
    count: int


@frozen
class Material:
    """A row of `materials`."""

    record_id: str
    id: str
    kind: str
    scope_id: str
    reader_id: str
    restricted: bool
    name: str
    sha256: str
    size: int
    media_type: str
    principal_id: str
    task_id: str | None
    created_at: int
    _facts: bytes

    @cached_property
    def facts(self) -> MaterialFacts:
        facts: MaterialFacts = jsontext.decode(self._facts)
        return facts

    @property
    def reference(self) -> MaterialReference:
        return {"id": self.id, "sha256": self.sha256}

    def blob(self, db: Reader) -> Blob:
        return blobs.find(db, self.sha256, self.task_id)


_INSERT = f"INSERT INTO materials VALUES ({', '.join('?' * len(fields(Material)))})"


def custody_of(caller: Caller, scope: Scope, private: bool = False) -> Custody:
    return Custody(scope.id, caller.id, caller.id if private else EVERYONE)


def derived_id(prefix: str, *key: Json) -> str:
    """The same id for the same key, so that getting one says nothing about who had it before."""
    return f"{prefix}_{jsontext.digest(key)[:32]}"


def keep(
    tx: Transaction, material_id: str, kind: Sort, custody: Custody, content: Content, **facts: Json
) -> Material:
    blobs.hold(tx, content.blob)
    material = Material(
        record_id=_next_record_id(tx),
        id=material_id,
        kind=kind.value,
        scope_id=custody.scope_id,
        reader_id=custody.reader_id,
        restricted=custody.restricted,
        name=content.name,
        sha256=content.blob.sha256,
        size=content.blob.size,
        media_type=content.media_type,
        principal_id=custody.principal_id,
        task_id=custody.task_id,
        created_at=tx.now,
        facts=jsontext.encode(facts),
    )
    tx.run(_INSERT, *astuple(material))
    return material


def _next_record_id(tx: Transaction) -> str:
    """Later than every other, also within one millisecond or after the clock was set back."""
    last = tx.value("SELECT max(record_id) FROM materials") or "rec_0"
    record_id = new_id("rec", tx.now)
    return record_id if record_id > last else f"rec_{int(last[4:], 16) + 1:025x}"


def get(db: Reader, record_id: str) -> Material:
    [material] = db.records(Material, "SELECT * FROM materials WHERE record_id = ?", record_id)
    return material


def held(db: Reader, material_id: str, reader_id: str, sha256: str | None = None) -> Material | None:
    """The newest record of this id that has exactly this reader."""
    return db.record(
        Material,
        "SELECT * FROM materials WHERE id = ? AND reader_id = ? AND sha256 = coalesce(?, sha256) "
        "ORDER BY record_id DESC",
        material_id,
        reader_id,
        sha256,
    )


def resolve(db: Reader, caller: Caller, material_id: str, sha256: str | None = None) -> Material:
    """The newest record of any `src_`, `evd_`, `art_`, `knr_` or `snp_` id that the caller may read."""
    candidates = (
        held(db, material_id, EVERYONE, sha256),
        held(db, material_id, caller.id, sha256),
        _of_evidence(db, material_id, sha256),
    )
    readable = [each for each in candidates if each and caller.reads(each.scope_id, each.reader_id)]
    if not readable:
        raise not_found("such material")
    newest = max(readable, key=lambda each: each.record_id)
    return next(each for each in readable if each.sha256 == newest.sha256)  # the scope's before a private one


def cite(tx: Transaction, caller: Caller, scope: Scope, ids: Sequence[str]) -> list[Material]:
    """The materials that a new one in `scope` refers to, each once, in the order of their ids. They never expire."""
    found = []
    for material_id in sorted(set(ids)):
        try:
            found.append(resolve(tx, caller, material_id))
        except HubError:
            raise not_found(f"material {material_id[:80]!r}") from None
        if found[-1].scope_id != scope.id:
            raise HubError(Code.INVALID_PAYLOAD, f"{material_id} belongs to another scope than {scope.name}.")
        blobs.hold(tx, found[-1].blob(tx))
    return found


def _of_evidence(db: Reader, evidence_id: str, sha256: str | None) -> Material | None:
    """Evidence has no row here, which would slow every call. Its task says who may read it."""
    row = db.row(
        "SELECT scope_id, reader_id, revision_id, tool, e.sha256, size, principal_id, e.task_id, e.created_at "
        "FROM evidence e JOIN tasks t ON t.id = e.task_id JOIN operations o ON o.fence = e.fence "
        "WHERE e.id = ? AND e.sha256 = coalesce(?, e.sha256)",
        evidence_id,
        sha256,
    )
    if row is None:
        return None
    columns = dict(row)
    tool, revision_id = columns.pop("tool"), columns.pop("revision_id")
    private = pinned.provider(db, revision_id).private if tool else runs.read_restricted(db, row["task_id"])
    return Material(
        evidence_id,
        evidence_id,
        Sort.EVIDENCE,
        restricted=private and row["reader_id"] != EVERYONE,
        name=tool or "run",
        media_type=JSON,
        facts=b"{}",
        **columns,
    )
