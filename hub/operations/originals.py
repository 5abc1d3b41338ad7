"""Uploading an original, and asking for its approval."""

import binascii
from collections.abc import AsyncIterator
from typing import TypedDict

import trio
from attrs import evolve, frozen

from actors import bodies
from hub import web
from hub.operations.context import ById, Context, InScope
from store import blobs, jsontext
from store.assets.changes import Proposal
from store.blobs import Blob
from store.errors import Code, HubError
from store.identity.roles import Action
from store.materials import media, originals
from store.materials.listing import KeptMaterial
from store.materials.records import Content, MaterialName, MediaType, Sha256
from store.receipts import Attempt
from store.shapes import Key, Name


@frozen(kw_only=True)
class Upload:
    name: MaterialName
    media_type: MediaType | None = None
    sha256: Sha256 | None = None  # what the sender expects of the bytes
    private: bool = False
    scope: Name | None = None


@frozen(kw_only=True)
class InlineUpload(Upload):
    """The bytes are in the request, as one of `text` and `base64`."""

    text: str | None = None
    base64: str | None = None


@frozen(kw_only=True)
class StreamedUpload(Upload):
    idempotency_key: Key | None = None


async def upload_original(context: Context, request: InlineUpload) -> KeptMaterial:
    context.caller.scope(request.scope, Action.RUN)
    return await _record(context, request, await inline_blob(context, request))


async def stream_original(
    context: Context, request: StreamedUpload, chunks: AsyncIterator[bytes], declared: int | None
) -> KeptMaterial:
    """The bytes are part of what the idempotency key stands for, so a replay is known only at their end."""
    scope, settings = context.caller.scope(request.scope, Action.RUN), context.hub.settings
    if (declared or 0) > settings.max_original_bytes:
        raise web.too_large(settings.max_original_bytes)
    with blobs.spooling(context.db.folder) as spool:
        with trio.move_on_after(settings.body_seconds) as waiting:
            # Quart buffers without bound whatever arrives while a handler waits. So each chunk goes to the
            # page cache before the loop reads another, and only the sync goes to a thread.
            async for chunk in chunks:
                if spool.size + len(chunk) > settings.max_original_bytes:
                    raise web.too_large(settings.max_original_bytes)
                spool.write(chunk)
        if waiting.cancelled_caught:
            raise HubError(
                Code.INVALID_PAYLOAD, f"The upload took over {settings.body_seconds:g} s. Send it again."
            )
        _require_expected(request, spool.sha256)
        blob = await bodies.work_on(spool.size, spool.finish)
    if key := request.idempotency_key:
        digest = jsontext.digest([request.name, request.media_type, request.private, blob.sha256])
        attempt = Attempt(context.caller.id, scope.name.lower(), "originals.stream_original", key, digest)
        context = evolve(context, attempt=attempt)
    return await _record(context, request, blob)


class UploadLimits(TypedDict):
    maxBytes: int


async def upload_limits(context: Context, request: InScope) -> UploadLimits:
    return {"maxBytes": context.hub.settings.max_original_bytes}


async def propose_original(context: Context, request: ById) -> Proposal:
    return await context.write(originals.propose, request.id)


async def inline_blob(context: Context, request: InlineUpload) -> Blob:
    def prepare() -> Blob:
        data = inline_bytes(request.name, request.text, request.base64)
        if len(data) > (limit := context.hub.settings.max_original_bytes):
            raise web.too_large(limit)
        _require_expected(request, jsontext.sha256(data))
        return blobs.prepare(context.db.folder, data)

    return await bodies.work_on(3 * len(request.text or request.base64 or ""), prepare)


def inline_bytes(name: str, text: str | None, base64: str | None) -> bytes:
    if text is not None and base64 is None:
        return text.encode()
    if base64 is None or text is not None:
        raise HubError(Code.INVALID_PAYLOAD, f"Give the bytes of {name[:200]!r} as either text or base64.")
    try:
        return binascii.a2b_base64(base64.encode().translate(None, b"\r\n"), strict_mode=True)
    except binascii.Error as error:
        raise HubError(
            Code.INVALID_PAYLOAD, f"The base64 of {name[:200]!r} cannot be decoded: {error}."
        ) from None


def content_of(request: Upload, blob: Blob) -> Content:
    return Content(request.name, blob, request.media_type or media.type_of(request.name))


async def _record(context: Context, request: Upload, blob: Blob) -> KeptMaterial:
    return await context.write(originals.upload, request.scope, content_of(request, blob), request.private)


def _require_expected(request: Upload, sha256: str) -> None:
    if request.sha256 not in (None, sha256):
        message = "The bytes that arrived do not have the SHA-256 that you gave. Nothing was stored."
        raise HubError(Code.SOURCE_HASH_MISMATCH, message, expected=request.sha256, received=sha256)
