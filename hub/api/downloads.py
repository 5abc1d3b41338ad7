"""Stored bytes as a response, never one that a browser would render."""

import base64

from quart import Response

from actors import bodies
from hub.operations.replies import Download
from store.folder import DataFolder


async def respond(folder: DataFolder, download: Download) -> Response:
    sha256 = download.blob.sha256
    headers = {
        "content-type": download.media_type,
        "content-disposition": "attachment",
        "x-content-type-options": "nosniff",
        "cache-control": "no-store",
        "content-digest": f"sha-256=:{base64.b64encode(bytes.fromhex(sha256)).decode()}:",
        "x-content-sha256": sha256,
    }
    return Response(await bodies.read(folder, download.blob), 200, headers)
