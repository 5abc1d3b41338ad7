"""A folder of documents: list, search and read."""

import io
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

import trio

from actors.connectors.connector import tool
from actors.connectors.shelf import Shelf
from actors.executor import Target
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import JsonObject
from store.materials import media, readings
from store.outcomes import Answered
from store.profiles import Profile

FILES_PER_LIST = 500
FILES_PER_SEARCH = 5000
BYTES_PER_SEARCH = 64 * 2**20
MATCHES_PER_SEARCH = 100
MATCHES_PER_FILE = 10
_EXCERPT_BEFORE, _EXCERPT_CHARACTERS = 100, 300
_THREADS = 4  # of each folder, so that one that hangs takes none from the rest of the hub

_UNDER = "A subfolder to look in. By default, the whole folder."
_AFTER = "The `next` of an earlier answer, to go on from there."


class FolderConnector:
    tools = (
        tool("list", "List the documents in the folder and its subfolders.", path=_UNDER, after=_AFTER),
        tool(
            "search",
            "Find the lines of text documents that hold a phrase, whatever its case.",
            ["query"],
            query="The phrase, as plain text.",
            path=_UNDER,
            after=_AFTER,
        ),
        tool("read", "Read one document whole.", ["path"], path="Its path, as `list` and `search` give it."),
    )

    def __init__(self, profile: Profile, hidden: Sequence[Path], limit: int) -> None:
        self._open_shelf = partial(Shelf, profile.folder or "", hidden)
        self._limit = limit
        self._threads = trio.CapacityLimiter(_THREADS)

    async def check(self, target: Target) -> None:
        if target.secret is not None:
            raise HubError(Code.INVALID_PAYLOAD, "A folder takes no credential. Leave it out.")
        await trio.to_thread.run_sync(self._open_shelf, abandon_on_cancel=True, limiter=self._threads)

    async def call(self, target: Target, tool: str, arguments: JsonObject) -> Answered:
        return await trio.to_thread.run_sync(
            self._call, tool, arguments, abandon_on_cancel=True, limiter=self._threads
        )

    def _call(self, tool: str, arguments: JsonObject) -> Answered:
        shelf, path = self._open_shelf(), PurePosixPath(arguments.get("path", ""))
        if tool == "read":
            document = readings.result_of(str(path), media.type_of(path.name), shelf.read(path, self._limit))
            return Answered(jsontext.encode(document))
        files = shelf.files(path, PurePosixPath(arguments.get("after", "")))
        found = _list(files) if tool == "list" else self._search(shelf, files, arguments["query"].casefold())
        text = jsontext.encode(found).decode()
        return Answered(
            jsontext.encode({"content": [{"type": "text", "text": text}], "structuredContent": found})
        )

    def _search(self, shelf: Shelf, files: Iterator[tuple[PurePosixPath, int]], phrase: str) -> JsonObject:
        if not phrase.strip():
            raise HubError(Code.INVALID_PAYLOAD, "The query is blank.")
        matches: list[JsonObject] = []
        skipped = {"notUtf8": 0, "tooLargeOrUnreadable": 0}
        read = 0
        for count, (path, _) in enumerate(files, start=1):
            try:
                data = shelf.read(path, self._limit)
                read += len(data)
                matches += islice(_lines_with(phrase, path, data.decode("utf-8-sig")), MATCHES_PER_FILE)
            except UnicodeDecodeError:
                skipped["notUtf8"] += 1
            except HubError:
                skipped["tooLargeOrUnreadable"] += 1
            if len(matches) >= MATCHES_PER_SEARCH or read >= BYTES_PER_SEARCH or count == FILES_PER_SEARCH:
                return {"matches": matches, "skipped": skipped, "next": str(path)}
        return {"matches": matches, "skipped": skipped, "next": None}


def _list(files: Iterator[tuple[PurePosixPath, int]]) -> JsonObject:
    listed = [{"path": str(path), "size": size} for path, size in islice(files, FILES_PER_LIST)]
    return {"files": listed, "next": listed[-1]["path"] if next(files, None) else None}


def _lines_with(phrase: str, path: PurePosixPath, text: str) -> Iterator[JsonObject]:
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        if (place := line.casefold().find(phrase)) >= 0:
            start = max(place - _EXCERPT_BEFORE, 0)
            yield {
                "path": str(path),
                "line": number,
                "text": line[start : start + _EXCERPT_CHARACTERS].strip(),
            }
