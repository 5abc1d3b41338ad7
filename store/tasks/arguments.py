"""What a task is given, made ready to be stored."""

from store import blobs, jsontext
from store.blobs import Blob
from store.errors import Code, HubError
from store.folder import DataFolder
from store.jsontext import Raw
from store.providers.pinned import Tool


def prepare(folder: DataFolder, tool: Tool, text: bytes, max_bytes: int, max_depth: int) -> tuple[Blob, str]:
    """Arguments that fit the tool's schema, and their canonical digest."""
    given = jsontext.decode(text, max_depth)
    # What is sent is this encoding of what is checked, so the upstream cannot read a repeated key another way.
    encoded = within_limit(jsontext.encode(given), max_bytes)
    tool.check(given)
    return blobs.prepare(folder, encoded), jsontext.digest(Raw(encoded))


def within_limit(encoded: bytes, limit: int) -> bytes:
    if len(encoded) > limit:
        raise HubError(
            Code.BODY_TOO_LARGE, f"The arguments are larger than {limit:,} bytes.", limitBytes=limit
        )
    return encoded
