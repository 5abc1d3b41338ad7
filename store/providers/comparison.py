"""How the tools that an upstream lists differ from the pinned ones."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from store import jsontext
from store.jsontext import Json, JsonObject

MAX_ADDED = 1000  # an upstream cannot fill the database with names
_LONGEST_NAME = 200

_PROSE = frozenset({"description", "title", "examples", "$comment"})
_HOLD_SCHEMAS = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"}
    | {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
)
_NAME_SCHEMAS = frozenset({"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"})


class Change(StrEnum):
    # Of a tool.
    CHANGED = "changed"
    REMOVED = "removed"
    ADDED = "added"
    REWORDED = "reworded"
    # Of the profile's file.
    EDITED = "edited"
    UNREADABLE = "unreadable"
    CLOSED = "closed"  # it no longer names the provider's scope


WITHHOLDING = frozenset({Change.CHANGED, Change.REMOVED})  # these take a pinned tool out of use


def compare(pinned: Sequence[JsonObject], listed: Sequence[JsonObject]) -> dict[str, Change]:
    """By the upstream's name for each tool that differs. A name that is listed twice must match both times."""
    approved = {tool["name"]: tool for tool in pinned}
    names = {tool["name"] for tool in listed}
    found = {name[:_LONGEST_NAME]: Change.ADDED for name in sorted(names - approved.keys())[:MAX_ADDED]}
    found = {name: change for name, change in found.items() if name not in approved}
    found |= dict.fromkeys(approved.keys() - names, Change.REMOVED)
    for tool in listed:
        name = tool["name"]
        if name not in approved or jsontext.canonical(tool) == jsontext.canonical(approved[name]):
            continue
        if _meaning(tool) != _meaning(approved[name]):
            found[name] = Change.CHANGED
        else:
            found.setdefault(name, Change.REWORDED)
    return found


def worst(one: Mapping[str, Change], other: Mapping[str, Change]) -> dict[str, Change]:
    """The differences that either listing shows, and for each tool the graver one."""
    gravity = [Change.REWORDED, Change.ADDED, Change.REMOVED, Change.CHANGED]
    return dict(sorted([*one.items(), *other.items()], key=lambda entry: gravity.index(entry[1])))


def _meaning(tool: JsonObject) -> bytes:
    schemas = [_without_prose(tool.get(key)) for key in ("inputSchema", "outputSchema")]
    return jsontext.canonical([*schemas, tool.get("annotations") or {}, tool.get("execution") or {}])


def _without_prose(schema: Json) -> Json:
    """Only where a schema stands is "description" a keyword. Elsewhere it is a property's name, or data."""
    if isinstance(schema, list):
        return [_without_prose(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if key not in _PROSE}
    for key, value in kept.items():
        if key in _HOLD_SCHEMAS:
            kept[key] = _without_prose(value)
        elif key in _NAME_SCHEMAS and isinstance(value, dict):
            kept[key] = {name: _without_prose(inner) for name, inner in value.items()}
        elif key == "required" and isinstance(value, list):
            kept[key] = sorted(value, key=str)
    return kept
