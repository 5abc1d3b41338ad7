"""Originals are the revisions of a named source. One becomes approved through a change set."""

from store import audit, blobs, outbox
from store.assets import changes
from store.assets.changes import Proposal
from store.assets.records import File, Item
from store.bots import watching
from store.database import Reader, Transaction, cached
from store.errors import Code, HubError, not_found
from store.identity import scopes
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import EVERYONE
from store.ids import new_id
from store.materials import listing, records, search
from store.materials.listing import KeptMaterial
from store.materials.records import Content, Custody, Material, Sort

UPLOADED = ""  # as a source's provider


def upload(
    tx: Transaction, caller: Caller, scope_name: str | None, content: Content, private: bool
) -> KeptMaterial:
    scope = caller.scope(scope_name, Action.RUN)
    original, changed = observe(tx, records.custody_of(caller, scope, private), UPLOADED, content)
    if changed:
        audit.record(tx, caller, scope.id, "original.upload", original.id)
    return {**listing.view(tx, original), "deduplicated": not changed}


def observe(tx: Transaction, custody: Custody, provider_id: str, content: Content) -> tuple[Material, bool]:
    """Make these bytes the source's current revision, and tell whether it had another one or none before."""
    source = {"scope_id": custody.scope_id, "reader_id": custody.reader_id, "provider_id": provider_id}
    source_id, current_id = tx.row(
        "SELECT id, current_id FROM sources WHERE scope_id = ? AND reader_id = ? AND provider_id = ? AND name = ?",
        *source.values(),
        content.name,
    ) or (new_id("sou", tx.now), None)
    if current_id is None:
        tx.insert("sources", id=source_id, name=content.name, **source)
    original = _revision(tx, source_id, custody, content)
    if original.record_id == current_id:
        return original, False
    tx.run("UPDATE sources SET current_id = ? WHERE id = ?", original.record_id, source_id)
    outbox.append(
        tx,
        "source.changed" if current_id else "source.created",
        custody.scope_id,
        custody.reader_id,
        sourceId=source_id,
        originalId=original.id,
        previousId=current_id and records.get(tx, current_id).id,
        providerId=provider_id or None,
        observedBy=custody.task_id,
    )
    watching.notice(tx, custody, provider_id, original, first=current_id is None)
    return original, True


def _revision(tx: Transaction, source_id: str, custody: Custody, content: Content) -> Material:
    sha256 = content.blob.sha256
    known = tx.value(
        "SELECT record_id FROM source_revisions WHERE source_id = ? AND sha256 = ?", source_id, sha256
    )
    if known:
        blobs.mend(tx, content.blob)
        return records.get(tx, known)
    number = tx.value("SELECT count(*) + 1 FROM source_revisions WHERE source_id = ?", source_id)
    original = records.keep(
        tx, new_id("src", tx.now), Sort.ORIGINAL, custody, content, sourceId=source_id, revision=number
    )
    tx.insert("source_revisions", source_id=source_id, sha256=sha256, record_id=original.record_id)
    search.enter(tx, original, content.blob.inline)
    return original


def propose(tx: Transaction, caller: Caller, original_id: str) -> Proposal:
    original = records.resolve(tx, caller, original_id)
    if original.kind != Sort.ORIGINAL:
        raise not_found("such original")
    if original.reader_id != EVERYONE:
        message = "Reviewers cannot read a private original. Upload it for the whole scope, and propose that."
        raise HubError(Code.STATE_CONFLICT, message)
    file = File(original.name, original.sha256, original.size)
    item = Item(
        Sort.ORIGINAL.value, original.name, {"originalId": original.id}, (file,), (original.blob(tx),)
    )
    return changes.propose(tx, caller, scopes.get(tx, original.scope_id), f"Original {original.name}", [item])


@cached("assets", "revisions")
def approved(db: Reader, scope_id: str, name_or_id: str) -> Material:
    """By a source's name, its latest approved revision; by a `src_` id, that one. Neither while it is disabled."""
    original_id = db.value(
        "SELECT CAST(manifest AS TEXT) ->> 'originalId' AS original_id "
        "FROM assets a JOIN revisions r ON r.asset_id = a.id "
        "WHERE scope_id = ?1 AND kind = 'original' AND a.state = 'running' AND r.state = 'approved' "
        "AND (original_id = ?2 OR (name = ?2 AND r.id = a.revision_id)) ORDER BY original_id = ?2 DESC",
        scope_id,
        name_or_id,
    )
    original = records.held(db, original_id, EVERYONE)
    if original is None:
        message = f"No approved original is called {name_or_id!r}. Upload it with `hub upload --propose`."
        raise HubError(Code.SOURCE_NOT_APPROVED, message)
    return original
