"""Importing a skill from files as a model can write them: as text, and with no SHA to compute."""

import trio
from attrs import frozen

from hub.harness.items import File
from hub.operations import imports, originals
from hub.operations.context import Context
from store.jsontext import JsonObject
from store.materials.records import Sha256
from store.shapes import Name


@frozen
class PushedFile:
    path: str
    text: str | None = None
    base64: str | None = None
    sha256: Sha256 | None = None
    executable: bool = False


@frozen
class Push:
    files: list[PushedFile]
    harness: Name = "claude-code"
    scope: Name | None = None


async def push_skill(context: Context, request: Push) -> JsonObject:
    files = await trio.to_thread.run_sync(lambda: [_entry(file) for file in request.files])
    return await imports.import_files(context, imports.Upload(request.harness, files, scope=request.scope))


def _entry(file: PushedFile) -> JsonObject:
    data = originals.inline_bytes(file.path, file.text, file.base64)
    return File(file.path, data, file.executable).to_json() | ({"sha256": file.sha256} if file.sha256 else {})
