"""Outputs. The same work has the same id, and each record of it has its own bytes and its own readers."""

from collections.abc import Sequence

from attrs import frozen

from store import blobs, shapes
from store.database import Transaction
from store.identity.callers import Caller
from store.identity.roles import Action
from store.materials import listing, records
from store.materials.listing import KeptMaterial
from store.materials.records import Content, Custody, Material, Sort


@frozen
class Recipe:
    method: str
    method_version: str
    contract_version: str


def keep(
    tx: Transaction, custody: Custody, content: Content, sources: Sequence[Material], recipe: Recipe
) -> tuple[Material, bool]:
    """The record, and whether it is new. It is private if one of its sources is."""
    custody, made = custody.narrowed_by(sources), shapes.dump(recipe)
    artifact_id = records.derived_id(
        "art", custody.scope_id, sorted({source.sha256 for source in sources}), made
    )
    last = records.held(tx, artifact_id, custody.reader_id)
    if last and (last.sha256, last.task_id) == (content.blob.sha256, custody.task_id):
        blobs.mend(tx, content.blob)
        return last, False
    used = [source.reference for source in sources]
    return records.keep(tx, artifact_id, Sort.ARTIFACT, custody, content, sources=used, **made), True


def upload(
    tx: Transaction,
    caller: Caller,
    scope_name: str | None,
    content: Content,
    private: bool,
    source_ids: Sequence[str],
    recipe: Recipe,
) -> KeptMaterial:
    scope = caller.scope(scope_name, Action.RUN)
    sources = records.cite(tx, caller, scope, source_ids)
    artifact, new = keep(tx, records.custody_of(caller, scope, private), content, sources, recipe)
    return {**listing.view(tx, artifact), "deduplicated": not new}
