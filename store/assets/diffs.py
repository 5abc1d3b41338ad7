"""What changes between two revisions, line by line. It reads files, so run it in a thread."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from io import StringIO
from typing import Literal, NotRequired, TypedDict

from store import blobs, hidden, jsontext
from store.assets.records import File
from store.database import Reader
from store.jsontext import JsonObject

TEXT_PER_REPLY = 4 * 1024 * 1024
TEXT_OF_ONE_FILE = 32 * 1024 * 1024  # both versions, when it is asked for by its path
_CONTEXT = 3
_MAX_LINE_PAIRS = (
    4_000_000  # matching is at least quadratic; past this the differing part is shown as replaced
)


class TextDiff(TypedDict):
    diff: str
    hiddenCharacters: int


class FileFacts(TypedDict):
    sha256: str
    size: int
    executable: bool


class FileDiff(TypedDict):
    """It has a diff, or else says why that is omitted."""

    path: str
    change: Literal["added", "removed", "changed"]
    before: FileFacts | None
    after: FileFacts | None
    diff: NotRequired[str]
    hiddenCharacters: NotRequired[int]
    omitted: NotRequired[Literal["large", "binary"]]


class Comparison:
    """The diffs of one reply, which share a budget of text. What is left out says so."""

    def __init__(self, db: Reader, budget: int = TEXT_PER_REPLY) -> None:
        self._db = db
        self._budget = budget

    def files(self, before: Sequence[File], after: Sequence[File]) -> list[FileDiff]:
        old, new = ({file.path: file for file in files} for files in (before, after))
        paths = (path for path in sorted(old.keys() | new.keys()) if old.get(path) != new.get(path))
        return [self._file(path, old.get(path), new.get(path)) for path in paths]

    def _file(self, path: str, old: File | None, new: File | None) -> FileDiff:
        entry: FileDiff = {
            "path": path,
            "change": "added" if old is None else "removed" if new is None else "changed",
            "before": _facts(old) if old else None,
            "after": _facts(new) if new else None,
        }
        size = sum(file.size for file in (old, new) if file)
        if size > self._budget:
            return entry | {"omitted": "large"}
        self._budget -= size
        try:
            return {**entry, **of_text(self._text(old), self._text(new))}
        except UnicodeDecodeError:
            return entry | {"omitted": "binary"}

    def _text(self, file: File | None) -> str:
        return blobs.read(self._db.folder, blobs.find(self._db, file.sha256)).decode() if file else ""


def of_manifests(before: JsonObject, after: JsonObject) -> TextDiff:
    return of_text(*(jsontext.pretty(manifest) + "\n" if manifest else "" for manifest in (before, after)))


def of_text(before: str, after: str) -> TextDiff:
    """A unified diff, and how many hidden characters its added lines bring."""
    parts, brought = [], 0
    for stretch in _unified(_lines(before), _lines(after)):
        plain = stretch.replace("\r\n", "␍\n")
        shown = hidden.spelled(plain, lambda character: f"⟦U+{ord(character):04X}⟧")
        if stretch.startswith("+"):
            brought += shown.count("⟦") - plain.count("⟦")
        parts.append(shown if shown.endswith("\n") else f"{shown}\n\\ No newline at the end\n")
    return {"diff": "".join(parts), "hiddenCharacters": brought}


def _facts(file: File) -> FileFacts:
    return {"sha256": file.sha256, "size": file.size, "executable": file.executable}


def _lines(text: str) -> list[str]:
    """Split at newlines alone: other separators are among what must be shown."""
    return StringIO(text, newline="\n").readlines()


def _unified(old: list[str], new: list[str]) -> Iterator[str]:
    """Neighbouring lines of one sort come together, since a step for each line would be most of the work."""
    if old == new:
        return
    head = max(_alike(old, new) - _CONTEXT, 0)
    tail = max(_alike(old[head:][::-1], new[head:][::-1]) - _CONTEXT, 0)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    hunks: Sequence[Sequence[tuple[str, int, int, int, int]]] = [[("replace", 0, len(old), 0, len(new))]]
    if len(old) * len(new) <= _MAX_LINE_PAIRS:
        hunks = list(SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT))
    for hunk in hunks:
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        yield f"@@ -{head + old_start + 1},{old_end - old_start} +{head + new_start + 1},{new_end - new_start} @@\n"
        for tag, old_from, old_to, new_from, new_to in hunk:
            if old_from < old_to:
                yield (" " if tag == "equal" else "-").join(["", *old[old_from:old_to]])
            if new_from < new_to and tag != "equal":
                yield "+".join(["", *new[new_from:new_to]])


def _alike(old: list[str], new: list[str]) -> int:
    differing = (index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))
