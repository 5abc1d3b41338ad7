"""A hook as an asset: its manifest, and its handler as the revision's one file."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Literal, TypeAlias

from attrs import frozen
from msgspec import Meta

from store import blobs, shapes
from store.assets import records
from store.assets.records import File, Item, Revision
from store.blobs import Blob
from store.database import Reader, cached
from store.errors import Code, HubError
from store.hooks.points import Point
from store.shapes import Name

KIND = "hook"

Language: TypeAlias = Literal["shell", "python", "ts"]
Order: TypeAlias = Annotated[int, Meta(ge=0, le=1_000_000)]
ToolPattern: TypeAlias = Annotated[
    str,
    Meta(
        pattern=r"^[a-z0-9_.:/*-]{1,128}\Z",
        description="a tool's name as the catalog has it, in which * stands for any characters",
    ),
]
ToolPatterns: TypeAlias = Annotated[tuple[ToolPattern, ...], Meta(max_length=100)]

FILE_NAMES: Mapping[Language, str] = {"shell": "handler.sh", "python": "handler.py", "ts": "handler.ts"}


@frozen
class Manifest:
    schema: Literal["hub-hook/1"]
    name: Name
    event: Point
    order: Order
    tools: ToolPatterns
    handler: str
    language: Language
    deterministic: Literal[True]

    def names(self, tool: str) -> bool:
        return any(fnmatchcase(tool.lower(), pattern) for pattern in self.tools)


@frozen
class Rule:
    """Who gave a verdict: a revision of a hook, or of the provider whose host policy it was."""

    id: str
    name: str
    version: int


@frozen
class Hook:
    rule: Rule
    manifest: Manifest
    handler_sha256: str


def item(name: str, event: Point, order: int, tools: tuple[str, ...], language: Language, code: Blob) -> Item:
    if not tools and not event.verifies:
        message = f"A {event} hook must name the tools that it guards, such as files.write, files.* or *."
        raise HubError(Code.INVALID_PAYLOAD, message)
    file = File(FILE_NAMES[language], code.sha256, code.size)
    patterns = tuple(sorted(set(tools))) or ("*",)
    manifest = Manifest("hub-hook/1", name, event, order, patterns, file.path, language, True)
    return Item(KIND, name, shapes.dump(manifest), (file,), (code,))


def read(revision: Revision) -> tuple[Manifest, File]:
    """Refuses whatever could not run as a hook."""
    manifest = shapes.parse(Manifest, revision.manifest)
    if [file.path for file in revision.files] != [manifest.handler]:
        raise HubError(Code.INVALID_PAYLOAD, "A hook has exactly one file: the handler that it names.")
    return manifest, revision.files[0]


@cached()
def pinned(db: Reader, revision_id: str) -> Hook:
    manifest, file = read(records.revision(db, revision_id))
    return Hook(rule_of(db, revision_id), manifest, file.sha256)


def rule_of(db: Reader, revision_id: str) -> Rule:
    sql = "SELECT a.id, name, number FROM revisions r JOIN assets a ON a.id = asset_id WHERE r.id = ?"
    [rule] = db.records(Rule, sql, revision_id)
    return rule


@cached(keep=256)
def handler_source(db: Reader, sha256: str) -> bytes:
    return blobs.read(db.folder, blobs.find(db, sha256))
