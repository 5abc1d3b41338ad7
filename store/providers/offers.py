"""A provider's prompts and resources. Each is a read-only entry beside its tools, so it passes the same chain.

An entry's schema is what holds a request to the pinned list: only a declared URI or argument fits it.
"""

import re
from collections.abc import Callable, Mapping

from attrs import frozen

from store.assets import records
from store.database import Reader, cached
from store.identity import scopes
from store.jsontext import JsonObject
from store.providers import pinned
from store.providers.declaration import ToolRule
from store.providers.pinned import Tool

GET_PROMPT = "prompts/get"
READ_RESOURCE = "resources/read"

_EXPRESSION = re.compile(r"\{([+#./;?&]?)[^{}]*\}")
# What each operator of RFC 6570 can expand to.
_EXPANSIONS = {
    "": "[^/?#]*",
    "+": ".*",
    "#": "(?:#.*)?",
    ".": r"(?:\.[^/?#]*)?",
    "/": "(?:/[^?#]*)?",
    ";": "(?:;[^/?#]*)?",
    "?": r"(?:\?[^#]*)?",
    "&": "(?:&[^#]*)?",
}


def _prompt_schema(listed: JsonObject) -> JsonObject:
    arguments = listed.get("arguments")
    declared = {
        argument["name"]: argument.get("required") is True
        for argument in (arguments if isinstance(arguments, list) else [])
        if isinstance(argument, dict) and isinstance(argument.get("name"), str)
    }
    return _closed({name: {"type": "string"} for name in declared}, list(filter(declared.get, declared)))


def _resource_schema(listed: JsonObject) -> JsonObject:
    return _closed({"uri": {"const": listed["uri"]}}, ["uri"])


def _template_schema(listed: JsonObject) -> JsonObject:
    parts = _EXPRESSION.split(listed["uriTemplate"])  # text and operators, in turn
    pattern = "".join(
        _EXPANSIONS[part] if index % 2 else re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", part)
        for index, part in enumerate(parts)
    )
    return _closed({"uri": {"type": "string", "pattern": f"^{pattern}$"}}, ["uri"])


def _closed(properties: JsonObject, required: list[str]) -> JsonObject:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


@frozen
class Shelf:
    """One of the lists that a server can have besides its tools."""

    member: str  # of the list's result, and of a manifest's `provides`
    list_method: str
    method: str
    label: str
    identifier: str  # the member that tells its entries apart
    schema_of: Callable[[JsonObject], JsonObject]


PROMPTS = Shelf("prompts", "prompts/list", GET_PROMPT, "prompt", "name", _prompt_schema)
RESOURCES = Shelf("resources", "resources/list", READ_RESOURCE, "resource", "uri", _resource_schema)
TEMPLATES = Shelf(
    "resourceTemplates",
    "resources/templates/list",
    READ_RESOURCE,
    "template",
    "uriTemplate",
    _template_schema,
)
SHELVES = (PROMPTS, RESOURCES, TEMPLATES)


@cached()
def entries(db: Reader, revision_id: str) -> Mapping[str, Tool]:
    """By a name that no tool can have, such as `prompt:main/wiki/summary`. Tasks and the audit show it."""
    owner, provides = pinned.provider(db, revision_id), records.revision(db, revision_id).manifest["provides"]
    place, named = f"{scopes.get(db, owner.scope_id).name}/{owner.name}", {}
    for shelf in SHELVES:
        for listed in provides.get(shelf.member, []):
            name = f"{shelf.label}:{place}/{listed[shelf.identifier]}"
            definition = {"name": listed[shelf.identifier], "inputSchema": shelf.schema_of(listed)}
            named[name] = Tool(
                name, owner, definition | {shelf.label: listed}, ToolRule(effect="read"), shelf.method
            )
    return named
