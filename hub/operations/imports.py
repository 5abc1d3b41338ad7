"""Importing a harness's files."""

from collections import Counter

import trio
from attrs import evolve, frozen

from hub.harness import items
from hub.harness.importing import recognise
from hub.harness.importing.recognise import Limits
from hub.operations.context import Context
from store import blobs, jsontext
from store.assets.records import File, Item
from store.folder import DataFolder
from store.identity.roles import Action
from store.identity.scopes import Scope
from store.jsontext import Json
from store.receipts import Attempt
from store.registry import imports, staging
from store.registry.imports import Import, ImportReceipt
from store.shapes import Key, Line, Name


@frozen
class Upload:
    harness: Name
    files: list[Json]  # each is {path, base64, sha256, executable?}
    harness_version: Line | None = None
    scope: Name | None = None
    idempotency_key: Key | None = None


async def import_files(context: Context, request: Upload) -> ImportReceipt:
    """Recognise the items in the files again, store them, and ask for one decision on them."""
    scope = context.caller.scope(request.scope, Action.PROPOSE)
    batch = await trio.to_thread.run_sync(prepare, context, scope, request)
    if key := request.idempotency_key:
        # Over the items' SHAs, so that the megabytes are not hashed a second time.
        digest = jsontext.digest([item.sha256 for item in batch.items])
        attempt = Attempt(context.caller.id, scope.name.lower(), "imports.import_files", key, digest)
        context = evolve(context, attempt=attempt)
    try:
        for some in staging.slices(batch.items):
            await context.hub.writer.submit(staging.stage, some)
        return await context.write(imports.record, scope, batch)
    finally:
        await context.hub.writer.submit(staging.clear)


def prepare(context: Context, scope: Scope, request: Upload) -> Import:
    """Everything that takes time, so that the transaction only writes rows. This blocks."""
    settings = context.hub.settings
    limits = Limits(settings.max_import_files, settings.max_import_bytes)
    batch = recognise.receive(request.harness, request.files, scope=scope.name, limits=limits)
    stored = [_stored(context.db.folder, item) for item in batch.items]
    notes = {kept.sha256: item.warnings for kept, item in zip(stored, batch.items, strict=True)}
    source = " ".join(filter(None, [request.harness, request.harness_version]))
    return Import(f"Import {_summary(batch.items)} from {source}"[:200], stored, batch.warnings, notes)


def _stored(folder: DataFolder, item: items.Item) -> Item:
    files = tuple(File(file.path, file.sha256, len(file.data), file.executable) for file in item.files)
    contents = tuple(blobs.prepare(folder, file.data) for file in item.files)
    return Item(item.kind.value, item.name, item.manifest, files, contents)


def _summary(found: tuple[items.Item, ...]) -> str:
    proposed = [item for item in found if not item.draft]
    if len(proposed) == 1:
        return f"the {proposed[0].kind.noun} {proposed[0].name}"
    counts = Counter(item.kind.noun for item in proposed)
    return ", ".join(f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items())
