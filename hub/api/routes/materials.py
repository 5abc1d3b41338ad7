from attrs import frozen
from quart import request as http

from hub import web
from hub.api.routes import Route
from hub.operations import evidence, materials, originals
from hub.operations.context import Context, invoke
from hub.operations.originals import StreamedUpload
from hub.settings import Settings
from store import shapes
from store.errors import Code, HubError
from store.materials.listing import KeptMaterial
from store.materials.records import MaterialName


@frozen(kw_only=True)
class UploadQuery(StreamedUpload):
    name: MaterialName = ""


def _inline_limit(settings: Settings) -> int:
    """An original in base64, and an ordinary body around it."""
    return settings.max_original_bytes * 4 // 3 + settings.max_body_bytes


async def upload(context: Context, query: UploadQuery) -> KeptMaterial:
    """With a `name` in the query the body is the original itself; without, it is a JSON request."""
    if http.mimetype == "multipart/form-data":  # or the form's own lines would be kept as the original
        message = "Send the file itself as the body, as `curl --data-binary @FILE` does, and not in a form."
        raise HubError(Code.INVALID_PAYLOAD, message)
    if query.name:
        return await originals.stream_original(context, query, http.body, http.content_length)
    hub = context.hub
    text = await web.read_body(hub, http.body, http.content_length, _inline_limit(hub.settings))
    if not web.json_text(text).startswith(b"{"):
        raise HubError(Code.INVALID_PAYLOAD, "Name the original, as in /v1/originals?name=notes.md.")
    body = await web.parse_body(hub, text)
    reply: KeptMaterial = await invoke(originals.upload_original, context, shapes.dump(query) | body)
    return reply


ROUTES = [
    Route("POST", "/v1/originals", upload, max_body=None),
    Route("GET", "/v1/originals/limits", originals.upload_limits),
    Route("POST", "/v1/originals/{id}/propose", originals.propose_original),
    Route("POST", "/v1/artifacts", materials.upload_artifact, _inline_limit),
    Route("POST", "/v1/claims", materials.propose_claim),
    Route("POST", "/v1/snapshots", materials.take_snapshot),
    Route("GET", "/v1/materials", materials.list_materials),
    Route("GET", "/v1/materials/search", materials.search_materials),
    Route("GET", "/v1/materials/{id}", materials.show_material),
    Route("GET", "/v1/materials/{id}/content", materials.material_content),
    Route("GET", "/v1/evidence/{id}", evidence.show_evidence),
    Route("GET", "/v1/evidence/{id}/content", evidence.evidence_content),
]
