"""Finding imported assets, and handing out the approved ones."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias, TypedDict

from attrs import evolve, frozen
from msgspec import Meta

from actors.bodies import query_in_thread
from hub.harness import items
from hub.harness.adapters import adapter_for
from hub.harness.exporting.export import ExportView, export
from hub.operations.context import ById, Context
from hub.operations.replies import Listing
from store import jsontext
from store.assets.records import Asset, Revision
from store.database import Reader
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.jsontext import Raw
from store.registry import deliveries, primitives
from store.registry.deliveries import InstructionDelivery
from store.registry.primitives import PrimitiveView
from store.shapes import Key, Line, Name

Number: TypeAlias = Annotated[int, Meta(ge=1, le=2**31)]

MAX_WANTED = 500  # their ids fit an ordinary body
REPLY_BYTES = 8 * 1024 * 1024  # a reply ends with the revision that passes this

_KINDS = (*primitives.APPROVABLE, primitives.PRODUCT_LINE, *primitives.DRAFTS)


@frozen
class Search:
    q: Line | None = None
    kind: Name | None = None
    scope: Name | None = None


@frozen
class ExportRequest:
    id: str
    target: Name
    revision: Number | None = None
    allow_loss: bool = False
    scope: Name | None = None


@frozen
class Wanted:
    id: str
    revision: Number | None = None


@frozen
class Fetch:
    assets: list[Wanted]
    targets: list[Name]
    scope: Name | None = None
    idempotency_key: Key | None = None  # accepted, though a repeat changes nothing


async def search(context: Context, request: Search) -> Listing[PrimitiveView]:
    if request.kind not in (None, *_KINDS):
        raise HubError(Code.INVALID_PAYLOAD, f"The kind must be one of: {', '.join(_KINDS)}.")
    kinds = [request.kind] if request.kind else _KINDS

    def find(db: Reader) -> Listing[PrimitiveView]:
        return Listing.of(primitives.search(db, context.caller, request.scope, kinds, request.q or ""))

    return await query_in_thread(context.db.folder, find)


async def export_asset(context: Context, request: ExportRequest) -> ExportView:
    """One approved revision as the files of one harness."""
    asset, revision = primitives.approved(context.db, context.caller, request.id, request.revision)

    def project(db: Reader) -> ExportView:
        return export(_loaded(db, asset, revision), request.target, allow_loss=request.allow_loss).to_json()

    exported = await query_in_thread(context.db.folder, project)
    exported["provenance"]["sha256"] = revision.sha256
    if exported["files"]:
        await _note_deliveries(context, [(asset, revision)], [request.target])
    return exported


class Fetched(TypedDict):
    revisions: list[Annotated[Raw, items.RevisionContent]]


async def fetch(context: Context, request: Fetch) -> Fetched:
    """Approved revisions as they are stored. The reply may end early; the caller then asks for the rest."""
    targets = [adapter_for(target).id for target in dict.fromkeys(request.targets)]
    if not targets or len(request.assets) > MAX_WANTED:
        raise HubError(Code.INVALID_PAYLOAD, f"Name at least one target, and at most {MAX_WANTED} assets.")
    given, encoded = await query_in_thread(context.db.folder, _gather, context.caller, request.assets)
    await _note_deliveries(context, given, targets)
    return {"revisions": encoded}


async def list_deliveries(context: Context, request: ById) -> list[InstructionDelivery]:
    return deliveries.listed(context.db, context.caller, request.id)


def _gather(
    db: Reader, caller: Caller, wanted: Sequence[Wanted]
) -> tuple[list[tuple[Asset, Revision]], list[Raw]]:
    given, encoded, size = [], [], 0
    for one in wanted:
        given.append(primitives.approved(db, caller, one.id, one.revision))
        encoded.append(Raw(jsontext.encode(_loaded(db, *given[-1]).to_json())))
        if (size := size + len(encoded[-1])) > REPLY_BYTES:
            break
    return given, encoded


def _loaded(db: Reader, asset: Asset, revision: Revision) -> items.Revision:
    contents = zip(revision.files, primitives.contents(db, revision), strict=True)
    files = tuple(items.File(file.path, data, file.executable) for file, data in contents)
    item = items.Item(items.Kind(asset.kind), asset.name, revision.manifest, files)
    return items.Revision(asset.id, revision.number, item)


async def _note_deliveries(
    context: Context, given: Sequence[tuple[Asset, Revision]], targets: Sequence[str]
) -> None:
    if ids := [revision.id for asset, revision in given if asset.kind == primitives.INSTRUCTION]:
        await evolve(context, attempt=None).write(deliveries.record, ids, targets)
