"""The fields of a form for a JSON Schema. The hub checks what is sent against the schema itself."""

from urllib.parse import quote

from attrs import frozen

from hub.console import wording
from store import jsontext
from store.jsontext import Json

_MAX_FIELDS = 40


@frozen
class Field:
    name: str  # as `fields.request_of` reads it
    label: str
    kind: str  # text, number, choice or json
    required: bool
    hint: str
    default: str
    options: list[tuple[str, str]]


def fields_of(schema: Json, under: str) -> list[Field]:
    """None for a schema without plain properties, whose value is then typed as JSON."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    if not isinstance(properties, dict) or len(properties) > _MAX_FIELDS:
        return []
    required = schema.get("required")
    return [
        _field(
            under, key, part if isinstance(part, dict) else {}, isinstance(required, list) and key in required
        )
        for key, part in properties.items()
    ]


def _field(under: str, key: str, schema: dict[str, Json], required: bool) -> Field:
    stated = schema.get("type")
    values = [True, False] if stated == "boolean" else schema.get("enum")
    options = [(wording.pretty(value), _shown(value)) for value in values] if isinstance(values, list) else []
    if options:
        kind = "choice"
    elif stated in ("integer", "number"):
        kind = "number"
    else:
        kind = "text" if stated == "string" else "json"
    name = f"{under}.{quote(key, safe='').replace('.', '%2E')}{'' if kind == 'text' else ':json'}"
    default = _shown(schema["default"]) if "default" in schema else ""
    return Field(name, key, kind, required, _shown(schema.get("description", "")), default, options)


def _shown(value: Json) -> str:
    return value if isinstance(value, str) else jsontext.encode(value).decode()
