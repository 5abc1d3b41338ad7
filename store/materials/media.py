"""The media type of a file, going by its name."""

import mimetypes
from functools import cache

UNKNOWN = "application/octet-stream"


def type_of(name: str) -> str:
    guessed, compression = _table().guess_type(f"./{name}")
    return guessed if guessed and not compression else UNKNOWN


@cache
def _table() -> mimetypes.MimeTypes:
    """Python's own, so that the answer is the same on every host."""
    table = mimetypes.MimeTypes()
    table.add_type("text/markdown", ".md")
    return table
