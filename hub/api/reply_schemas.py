"""The JSON Schemas of replies, from the types that operations are annotated with.

`Annotated[Held, Shown]` is a value that Python holds as one type and that a client reads as another: a row's text
that is an enum, JSON that is already encoded, or a record that `store.shapes.dump` has written.
"""

import inspect
from collections.abc import Mapping
from datetime import datetime
from enum import EnumType
from types import UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import attrs
from msgspec import Meta

from hub.schemas import schema_of
from store.jsontext import JsonObject
from store.shapes import camel


def choices_of(shape: Any) -> tuple[Any, ...]:
    return get_args(shape) if get_origin(shape) in (Union, UnionType) else (shape,)


class Components:
    """Each TypedDict, record and enum is described once, under its own name."""

    def __init__(self) -> None:
        self.schemas: dict[str, JsonObject] = {}
        self._owners: dict[str, type] = {}

    def schema_of(self, shape: Any) -> JsonObject:
        origin, arguments = get_origin(shape), get_args(shape)
        if len(choices := choices_of(shape)) > 1:
            schemas = [self.schema_of(choice) for choice in choices]
            return {"anyOf": schemas} if all(schemas) else {}
        if origin is Annotated:
            return self._shown(*arguments)
        if origin is NotRequired:
            return self.schema_of(arguments[0])
        if origin in (list, tuple):
            return {"type": "array", "items": self.schema_of(arguments[0])}
        if origin in (dict, Mapping):
            return self._mapping(*arguments)
        if origin is None and (is_typeddict(shape) or isinstance(shape, EnumType) or attrs.has(shape)):
            return self._reference(shape)
        if shape is datetime:
            return {"type": "string", "format": "date-time"}
        return {} if shape is object else schema_of(shape)

    def _shown(self, held: Any, shown: Any) -> JsonObject:
        schema = self.schema_of(held if isinstance(shown, Meta) else shown)  # bounds are for requests
        if held == JsonObject and is_typeddict(shown):  # only some of its keys are known
            self.schemas[shown.__name__]["additionalProperties"] = True
        return schema

    def _mapping(self, key: Any, value: Any) -> JsonObject:
        schema = self.schema_of(value)
        if get_origin(key) is Literal:
            return {"type": "object", "properties": dict.fromkeys(get_args(key), schema)}
        return {"type": "object", "additionalProperties": schema or True}

    def _reference(self, shape: type) -> JsonObject:
        name = shape.__name__
        if self._owners.setdefault(name, shape) is not shape:
            raise TypeError(f"{shape} and {self._owners[name]} are both in replies. Rename one.")
        if name not in self.schemas:
            self.schemas[name] = schema_of(shape) if isinstance(shape, EnumType) else self._object(shape)
        return {"$ref": f"#/components/schemas/{name}"}

    def _object(self, shape: Any) -> JsonObject:
        """It stays open to more keys, so that a client outlives a field that a later hub adds."""
        types = get_type_hints(shape, include_extras=True)
        if is_typeddict(shape):
            required = [key for key in types if key in shape.__required_keys__]
        else:
            dumped = [field for field in attrs.fields(shape) if field.repr]
            types = {camel(field.name): types[field.name] for field in dumped}
            required = [camel(field.name) for field in dumped if field.default is attrs.NOTHING]
        described = {"description": inspect.cleandoc(shape.__doc__)} if shape.__doc__ else {}
        properties = {key: self.schema_of(held) for key, held in types.items()}
        return described | {"type": "object", "properties": properties, "required": required}
