"""Importing a skill from files as a model can write them: as text, and with no SHA to compute."""

import trio
from attrs import frozen

from hub.harness.items import File, FileContent
from hub.operations import imports, originals
from hub.operations.context import Context
from store.materials.records import Sha256
from store.registry.imports import ImportReceipt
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


async def push_skill(context: Context, request: Push) -> ImportReceipt:
    files = await trio.to_thread.run_sync(lambda: [_entry(file) for file in request.files])
    return await imports.import_files(context, imports.Upload(request.harness, files, scope=request.scope))


def _entry(file: PushedFile) -> FileContent:
    data = originals.inline_bytes(file.path, file.text, file.base64)
    entry = File(file.path, data, file.executable).to_json()
    return entry | {"sha256": file.sha256 or entry["sha256"]}
