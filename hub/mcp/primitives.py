"""Approved skills and commands as prompts, for harnesses that have no mechanism for them. Nothing is run."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from attrs import frozen

from hub.harness import items
from hub.harness.adapters import ADAPTERS
from hub.harness.formats.entries import read_entry
from hub.mcp import results
from hub.operations.context import Context
from store import blobs
from store.assets.records import Asset, File, Revision
from store.database import Reader, cached
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.jsontext import JsonObject
from store.registry import primitives as registry
from store.runs.records import SKILL

COMMAND = "command"


@frozen
class Primitive:
    name: str  # in full, as in `command:main/review`
    asset: Asset
    revision: Revision

    @property
    def provenance(self) -> JsonObject:
        revision = self.revision
        return {
            "hub/assetId": self.asset.id,
            "hub/sha256": revision.sha256,
            "hub/revision": revision.number,
            "hub/version": revision.manifest.get("version") or str(revision.number),
        }

    @property
    def placeholders(self) -> dict[str, str]:
        """The name of the argument that each declared placeholder stands for."""
        return {each["placeholder"]: each["name"] for each in self.revision.manifest.get("arguments", [])}

    @property
    def attachments(self) -> dict[str, File]:
        """The files besides the entry, by their URI."""
        entry = self.revision.manifest["entry"]
        files = (file for file in self.revision.files if file.path != entry)
        return {f"hub://skill/{self.asset.id}/{quote(file.path)}": file for file in files}

    def as_prompt(self) -> JsonObject:
        return {
            "description": self.revision.manifest["description"],
            "arguments": [{"name": name} for name in dict.fromkeys(self.placeholders.values())],
            "_meta": self.provenance,
        }


@cached("assets", keep=256)
def visible(db: Reader, caller: Caller) -> list[Primitive]:
    return [
        Primitive(
            f"{row['kind']}:{row['scope']}/{row['name']}", *registry.approved(db, caller, row["id"], None)
        )
        for row in registry.search(db, caller, None, (SKILL, COMMAND), "")
        if row["state"] == "running"
    ]


async def expand(context: Context, primitive: Primitive, arguments: Mapping[str, str]) -> JsonObject:
    db, manifest = context.db, primitive.revision.manifest
    entry = next(file for file in primitive.revision.files if file.path == manifest["entry"])
    data = await context.read(blobs.find(db, entry.sha256))
    adapter = ADAPTERS[manifest["sourceHarness"]]
    form = (primitive.asset.kind == COMMAND and adapter.commands) or adapter.skills
    body = read_entry(items.File(entry.path, data), form).body
    values = {placeholder: arguments.get(name, "") for placeholder, name in primitive.placeholders.items()}
    texts = [_substitute(body, values, context.hub.settings.max_result_bytes)]
    if attachments := primitive.attachments:
        lines = (f"{file.path}: {uri}" for uri, file in attachments.items())
        texts.append("\n".join(["This skill's other files are these MCP resources:", *lines]))
    return {
        "description": manifest["description"],
        "messages": [{"role": "user", "content": results.text(text)} for text in texts],
        "_meta": primitive.provenance,
    }


def _substitute(body: str, values: Mapping[str, str], limit: int) -> str:
    """In one pass, so that an argument's own text is never taken for a placeholder."""
    if not values:
        return body
    longest_first = sorted(values, key=len, reverse=True)
    pattern = "|".join(re.escape(each) + r"(?!\w)" * each[-1].isalnum() for each in longest_first)
    parts = re.split(f"({pattern})", body)
    parts[1::2] = [values[placeholder] for placeholder in parts[1::2]]
    if sum(map(len, parts)) > limit:
        raise HubError(
            Code.RESULT_TOO_LARGE, f"With these arguments the prompt is longer than {limit:,} characters."
        )
    return "".join(parts)
