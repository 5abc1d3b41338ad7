"""Finding and reading materials of every kind."""

from attrs import frozen

from hub.operations.context import Context
from hub.operations.replies import Download
from store.jsontext import JsonObject
from store.materials import records
from store.materials.records import Sha256
from store.shapes import Name


@frozen
class MaterialRequest:
    id: str
    sha256: Sha256 | None = None  # chooses among the records of a reused id
    scope: Name | None = None


async def show_material(context: Context, request: MaterialRequest) -> JsonObject:
    return records.view(context.db, records.resolve(context.db, context.caller, request.id, request.sha256))


async def material_content(context: Context, request: MaterialRequest) -> Download:
    material = records.resolve(context.db, context.caller, request.id, request.sha256)
    return Download(material.blob(context.db), material.media_type)
