"""A snapshot is a frozen list of references. Its bytes are that list, so their SHA is its one digest."""

from attrs import frozen

from store import blobs, jsontext
from store.database import Transaction
from store.identity.callers import Caller
from store.identity.roles import Action
from store.materials import listing, records
from store.materials.listing import KeptMaterial
from store.materials.records import Content, MaterialName, References, Sort
from store.shapes import Name


@frozen
class NewSnapshot:
    name: MaterialName
    items: References
    private: bool = False
    scope: Name | None = None


def take(tx: Transaction, caller: Caller, snapshot: NewSnapshot) -> KeptMaterial:
    scope = caller.scope(snapshot.scope, Action.RUN)
    items = records.cite(tx, caller, scope, snapshot.items)
    custody = records.custody_of(caller, scope, snapshot.private).narrowed_by(items)
    blob = blobs.prepare(tx.folder, jsontext.canonical([item.reference for item in items]))
    snapshot_id = records.derived_id("snp", scope.id, snapshot.name, blob.sha256)
    known = records.held(tx, snapshot_id, custody.reader_id)
    content = Content(snapshot.name, blob, records.JSON)
    kept = known or records.keep(tx, snapshot_id, Sort.SNAPSHOT, custody, content, count=len(items))
    return {**listing.view(tx, kept), "deduplicated": known is not None}
