"""Finding and reading materials of every kind, and making claims, snapshots and artifacts of them."""

from typing import Annotated

from attrs import frozen
from msgspec import Meta

from actors import bodies
from hub.operations import originals
from hub.operations.context import Context
from hub.operations.originals import InlineUpload
from hub.operations.replies import Download
from store.identity.roles import Action
from store.materials import artifacts, claims, listing, records, search, snapshots
from store.materials.artifacts import Recipe
from store.materials.claims import ClaimProposal, NewClaim
from store.materials.listing import Filter, KeptMaterial, MaterialPage, MaterialView
from store.materials.records import References, Sha256
from store.materials.search import SearchPage
from store.materials.snapshots import NewSnapshot
from store.materials.texts import MAX_QUERY_CHARACTERS
from store.shapes import Line, Name


@frozen
class MaterialRequest:
    id: str
    sha256: Sha256 | None = None  # chooses among the records of a reused id
    scope: Name | None = None


@frozen(kw_only=True)
class Search(Filter):
    query: Annotated[str, Meta(max_length=MAX_QUERY_CHARACTERS)]


@frozen(kw_only=True)
class NewArtifact(InlineUpload):
    sources: References
    method: Line
    method_version: Line
    contract_version: Line


async def list_materials(context: Context, request: Filter) -> MaterialPage:
    found, cursor = await bodies.query_in_thread(context.db.folder, listing.page, context.caller, request)
    return {
        "items": [listing.view(context.db, material) for material in found],
        **listing.continuation(cursor),
    }


async def search_materials(context: Context, request: Search) -> SearchPage:
    return await bodies.query_in_thread(
        context.db.folder, search.find, context.caller, request.query, request
    )


async def show_material(context: Context, request: MaterialRequest) -> MaterialView:
    return listing.view(context.db, records.resolve(context.db, context.caller, request.id, request.sha256))


async def material_content(context: Context, request: MaterialRequest) -> Download:
    material = records.resolve(context.db, context.caller, request.id, request.sha256)
    return Download(material.blob(context.db), material.media_type)


async def propose_claim(context: Context, request: NewClaim) -> ClaimProposal:
    return await context.write(claims.propose, request)


async def take_snapshot(context: Context, request: NewSnapshot) -> KeptMaterial:
    return await context.write(snapshots.take, request)


async def upload_artifact(context: Context, request: NewArtifact) -> KeptMaterial:
    context.caller.scope(request.scope, Action.RUN)
    content = originals.content_of(request, await originals.inline_blob(context, request))
    recipe = Recipe(request.method, request.method_version, request.contract_version)
    return await context.write(
        artifacts.upload, request.scope, content, request.private, request.sources, recipe
    )
