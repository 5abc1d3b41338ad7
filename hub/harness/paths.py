"""Which relative paths may be stored and installed."""

import re
import unicodedata
from collections.abc import Sequence

from store.errors import Code, HubError

MAX_PATH_BYTES = 1024
MAX_NAME_BYTES = 255

_CONTROL_OR_UNDECODED = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:")


def check_path(path: str) -> None:
    """Refuse a path that could name anything but a file below the folder that it is joined to."""
    parts = path.lower().split("/")
    if _CONTROL_OR_UNDECODED.search(path):
        raise _refused(path, "holds a control character or is not UTF-8")
    if _ABSOLUTE.match(path):
        raise _refused(path, "is absolute")
    if "\\" in path:
        raise _refused(path, "holds a backslash; separate folders with /")
    if not {"", ".", ".."}.isdisjoint(parts):
        raise _refused(path, "has an empty, '.' or '..' part")
    if ".git" in parts:
        raise _refused(path, "is inside Git's own folder")
    encoded = path.encode()
    if len(encoded) > MAX_PATH_BYTES or max(map(len, encoded.split(b"/"))) > MAX_NAME_BYTES:
        raise _refused(path[:80], "is too long")


def check_paths(paths: Sequence[str]) -> None:
    """Also refuse paths that cannot exist side by side on every teammate's disk."""
    seen: dict[str, str] = {}
    for path in paths:
        check_path(path)
        folded = unicodedata.normalize("NFC", path).casefold()
        if folded in seen:
            raise _refused(path, f"is the same file as {seen[folded]!r}, at least where case is ignored")
        seen[folded] = path
    for folder in {folder for folded in seen for folder in parents(folded)} & seen.keys():
        raise _refused(seen[folder], "is both a file and a folder")


def parents(path: str) -> list[str]:
    """The folders above `path`, outermost first, without the root."""
    folders = []
    while path := path.rpartition("/")[0]:
        folders.append(path)
    return folders[::-1]


def join(*parts: str) -> str:
    return "/".join(filter(None, parts))


def _refused(path: str, reason: str) -> HubError:
    return HubError(Code.INVALID_PAYLOAD, f"The path {path!r} {reason}.")
