"""What a built-in connector read: how its result carries the document, and how that becomes an original."""

import base64
from urllib.parse import quote

from attrs import evolve

from store import blobs, jsontext
from store.assets import records as assets
from store.database import Reader, Transaction, cached
from store.folder import DataFolder
from store.jsontext import JsonObject
from store.materials import originals
from store.materials.records import Content, Custody
from store.profiles import CONNECTORS
from store.providers import pinned
from store.tasks.records import Task, announce, reader_with


def result_of(name: str, media_type: str, data: bytes) -> JsonObject:
    """The result of a tool call that read a document. Every byte can be had back from it."""
    try:
        content: list[JsonObject] = [{"type": "text", "text": data.decode()}]
    except UnicodeDecodeError:
        resource = {
            "uri": f"document:{quote(name)}",
            "mimeType": media_type,
            "blob": base64.b64encode(data).decode(),
        }
        note = f"{name} is not UTF-8 text. Its bytes follow."
        content = [{"type": "text", "text": note}, {"type": "resource", "resource": resource}]
    return {"content": content, "_meta": {"hub/source": {"name": name, "mediaType": media_type}}}


@cached()
def by_connector(db: Reader, revision_id: str) -> bool:
    """Only the approved manifest says so. An MCP server can put anything into its results."""
    return assets.revision(db, revision_id).manifest["transport"] in CONNECTORS


def prepare(folder: DataFolder, result: bytes) -> Content | None:
    """The document in a connector's result, if it holds one."""
    match jsontext.decode(result):
        case {
            "_meta": {"hub/source": {"name": str(name), "mediaType": str(media_type)}},
            "content": [*_, last],
        }:
            data = last["text"].encode() if "text" in last else base64.b64decode(last["resource"]["blob"])
            return Content(name, blobs.prepare(folder, data), media_type)
    return None


def record(tx: Transaction, task: Task, revision_id: str, document: Content) -> None:
    """The original is no more visible than the task, nor than the provider's readers allow."""
    provider = pinned.provider(tx, revision_id)
    custody = Custody(
        task.scope_id, task.principal_id, reader_with(task, provider), provider.private, task.id
    )
    named = evolve(document, name=f"{provider.name}:{document.name}")
    original, _ = originals.observe(tx, custody, provider.id, named)
    announce(tx, task, "source.observed", originalId=original.id)
