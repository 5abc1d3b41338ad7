"""Stored bytes as a response, never one that a browser would render."""

import base64
from collections.abc import AsyncGenerator

import trio
from quart import Response

from hub.operations.replies import Download
from store import blobs
from store.blobs import Checked
from store.folder import DataFolder


async def respond(folder: DataFolder, download: Download) -> Response:
    """Damage is refused before any byte is sent. A file is read twice for that, and never held whole."""
    blob = download.blob
    headers = {
        "content-type": download.media_type,
        "content-length": str(blob.size),
        "content-disposition": "attachment",
        "content-security-policy": "sandbox",
        "x-content-type-options": "nosniff",
        "cache-control": "no-store",
        "content-digest": f"sha-256=:{base64.b64encode(bytes.fromhex(blob.sha256)).decode()}:",
        "x-content-sha256": blob.sha256,
    }
    if blob.inline is not None:
        return Response(blobs.read(folder, blob), 200, headers)
    checked = await trio.to_thread.run_sync(blobs.check, folder, blob.sha256)
    return Response(_pieces(checked), 200, headers)


async def _pieces(checked: Checked) -> AsyncGenerator[bytes]:
    for number in range(len(checked.pieces)):
        yield await trio.to_thread.run_sync(checked.piece, number)
