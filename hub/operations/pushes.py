"""Importing a skill from files as a model can write them: as text, and with no SHA to compute."""

from base64 import b64decode

import trio
from attrs import frozen

from hub.harness.items import File, invalid
from hub.operations import imports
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
    if (file.text is None) == (file.base64 is None):
        raise invalid(f"Give the content of {file.path[:200]!r} as either text or base64.")
    try:
        data = file.text.encode() if file.text is not None else b64decode(file.base64 or "", validate=True)
    except ValueError:
        raise invalid(f"The content of {file.path[:200]!r} is not base64.") from None
    return File(file.path, data, file.executable).to_json() | ({"sha256": file.sha256} if file.sha256 else {})
