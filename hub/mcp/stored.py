"""The bytes that the hub itself holds, as hub:// resources. Permission is checked on every read."""

import base64
import mimetypes
from contextlib import suppress

from hub.mcp import primitives
from hub.operations.context import Context
from store import blobs, jsontext
from store.blobs import Blob
from store.database import Reader
from store.errors import Code, HubError, not_found
from store.identity.callers import Caller
from store.jsontext import JsonObject
from store.materials import control_receipts, listing, records
from store.materials.records import JSON

PAGE_SIZE = 100
# The ids that each kind of URI takes, and what they are.
_KINDS = {
    "evidence": (("evd", "mcr", "knr"), "What a call returned, the receipt of a hub tool, or a claim."),
    "source": (("src", "snp", "knr"), "The newest revision of an original, a snapshot, or a claim."),
    "artifact": (("art",), "A file that a task produced."),
}
TEMPLATES = {
    f"hub://{kind}": jsontext.encode(
        {"uriTemplate": f"hub://{kind}/{{id}}", "name": kind, "description": what}
    )
    for kind, (_, what) in _KINDS.items()
}


def listed(db: Reader, caller: Caller, cursor: str | None) -> tuple[list[bytes], str | None]:
    materials, cursor = listing.page(db, caller, listing.Filter(cursor=cursor, limit=PAGE_SIZE))
    newest = {material.id: material for material in reversed(materials)}
    return [
        jsontext.encode(
            {"uri": _uri(each.id), "name": each.name, "mimeType": each.media_type, "size": each.size}
        )
        for each in materials
        if newest[each.id] is each
    ], cursor


async def read(context: Context, uri: str) -> JsonObject:
    blob, media_type = _find(context.db, context.caller, uri)
    if blob.size > (limit := context.hub.settings.max_result_bytes):
        raise HubError(
            Code.RESULT_TOO_LARGE, f"This is larger than {limit:,} bytes. Download it from the API."
        )
    data = await context.read(blob)
    return {"uri": uri, "mimeType": media_type, "_meta": {"hub/sha256": blob.sha256}} | _content(data)


def _find(db: Reader, caller: Caller, uri: str) -> tuple[Blob, str]:
    kind, _, identifier = uri.removeprefix("hub://").partition("/")
    prefix = identifier.partition("_")[0]
    if kind in _KINDS and prefix in _KINDS[kind][0]:
        if prefix == "mcr":
            return blobs.find(db, control_receipts.readable(db, caller, identifier).sha256), JSON
        material = records.resolve(db, caller, identifier)
        return material.blob(db), material.media_type
    for skill in primitives.visible(db, caller):
        if identifier.startswith(skill.asset.id) and (file := skill.attachments.get(uri)):
            media_type, _ = mimetypes.guess_type(file.path)
            return blobs.find(db, file.sha256), media_type or "application/octet-stream"
    raise not_found("such resource")


def _content(data: bytes) -> JsonObject:
    """Either way the client gets the exact bytes."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return {"text": data.decode()}
    return {"blob": base64.b64encode(data).decode()}


def _uri(material_id: str) -> str:
    kind = next(kind for kind, (prefixes, _) in _KINDS.items() if material_id.partition("_")[0] in prefixes)
    return f"hub://{kind}/{material_id}"
