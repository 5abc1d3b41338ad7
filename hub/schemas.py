"""The JSON Schema of a request record, as `store.shapes.parse` reads it."""

from collections.abc import Mapping
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import attrs
import msgspec

from store.jsontext import JsonObject, Raw
from store.shapes import camel


def schema_of(shape: Any) -> JsonObject:
    """It has no `$ref`, and a field that may be null is simply optional: some models' APIs take no more."""
    origin, arguments = get_origin(shape), get_args(shape)
    if isinstance(shape, type) and attrs.has(shape):
        return _record(shape)
    if origin in (Union, UnionType):
        choices = [schema_of(choice) for choice in arguments if choice not in (NoneType, Raw)]
        return choices[0] if len(choices) == 1 else {"anyOf": choices}
    if origin is Annotated:
        return schema_of(arguments[0]) | _bounds(shape)
    if origin in (list, tuple, set, frozenset):
        return {"type": "array", "items": schema_of(arguments[0])}
    if origin in (dict, Mapping):
        values = schema_of(arguments[1])
        return {"type": "object"} | ({"additionalProperties": values} if values else {})
    if origin is Literal or (isinstance(shape, type) and issubclass(shape, Enum)):
        values_allowed = arguments or [member.value for member in shape]
        return schema_of(type(values_allowed[0])) | {"enum": list(values_allowed)}
    return msgspec.json.schema(shape)


def _record(shape: type[Any]) -> JsonObject:
    types, fields = get_type_hints(shape, include_extras=True), attrs.fields(shape)
    return {
        "type": "object",
        "properties": {camel(field.name): schema_of(types[field.name]) for field in fields},
        "required": [camel(field.name) for field in fields if field.default is attrs.NOTHING],
        "additionalProperties": False,
    }


def _bounds(shape: Any) -> JsonObject:
    inner, *metadata = get_args(shape)
    outermost = get_origin(inner) or inner
    bounds = msgspec.json.schema(Annotated[outermost, *metadata])
    if "pattern" in bounds:
        bounds["pattern"] = bounds["pattern"].replace(r"\Z", "$")  # in JSON Schema, `$` is the very end
    return bounds
