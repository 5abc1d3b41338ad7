"""Turn untrusted JSON into attrs records: camelCase keys, exact types, no unknown field."""

import re
from collections.abc import Callable
from enum import EnumType
from functools import cache
from types import NoneType
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, get_args, get_origin

import attrs
import cattrs
import msgspec
from cattrs.gen import make_dict_structure_fn, override
from cattrs.v import format_exception
from msgspec import Meta

from store.errors import Code, HubError
from store.jsontext import Json, JsonObject, Raw

T = TypeVar("T")

Name: TypeAlias = Annotated[
    str,
    Meta(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}\Z",
        description="up to 64 letters, digits, dots, hyphens and underscores, starting with a letter or digit",
    ),
]
Line: TypeAlias = Annotated[str, Meta(min_length=1, max_length=200)]
Paragraph: TypeAlias = Annotated[str, Meta(min_length=1, max_length=4000)]
Key: TypeAlias = Annotated[str, Meta(min_length=8, max_length=200)]
PageSize: TypeAlias = Annotated[int, Meta(ge=1, le=100)]


def camel(name: str) -> str:
    head, *rest = name.split("_")
    return head + "".join(word.title() for word in rest)


def parse(shape: type[T], value: Json, *, from_text: bool = False) -> T:
    """`value` as a `shape`, or INVALID_PAYLOAD. With `from_text`, "5" passes for 5, as in a query string."""
    try:
        return _converter(from_text).structure(value, shape)
    except (cattrs.BaseValidationError, ValueError) as error:
        causes = cattrs.transform_error(error, format_exception=_describe)
        located = (_locate(*cause.rsplit(" @ $", 1)) for cause in causes[:5])
        raise HubError(Code.INVALID_PAYLOAD, f"Invalid input: {'; '.join(located)}.") from None


def dump(value: Any) -> Json:
    """The JSON that `parse` reads back as `value`. Fields at their default, and secrets, are left out."""
    if attrs.has(type(value)):
        shown = ((field, getattr(value, field.name)) for field in attrs.fields(type(value)) if field.repr)
        return {camel(field.name): dump(held) for field, held in shown if held != _default(field)}
    if isinstance(value, dict):
        return {key: dump(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [dump(item) for item in value]
    return value


def is_bulk(shape: Any) -> bool:
    return Raw in get_args(shape)


def _default(field: "attrs.Attribute[Any]") -> Any:
    factory = getattr(field.default, "factory", None)
    return factory() if factory else field.default


@cache
def _converter(from_text: bool) -> cattrs.Converter:
    converter = cattrs.Converter()

    def leaf(shape: Any) -> Callable[[Json, Any], Any]:
        def structure(value: Json, _: Any) -> Any:
            try:
                return msgspec.convert(value, shape, strict=not from_text)
            except msgspec.ValidationError as error:
                wanted = _description(shape) if "regex" in str(error) or "enum" in str(error) else None
                raise ValueError(f"expected {wanted}" if wanted else str(error)) from None

        return structure

    def record(shape: Any) -> Callable[[Json, Any], Any]:
        fields = attrs.fields(attrs.resolve_types(shape, include_extras=True))
        renamed: dict[str, Any] = {field.name: override(rename=camel(field.name)) for field in fields}
        build = make_dict_structure_fn(shape, converter, _cattrs_forbid_extra_keys=True, **renamed)

        def structure(value: Json, _: Any) -> Any:
            if not isinstance(value, dict):
                raise ValueError("expected an object")
            return build(value, shape)

        return structure

    def optional(shape: Any) -> Callable[[Json, Any], Any]:
        present = get_args(shape)[0]
        return lambda value, _: None if value is None else converter.structure(value, present)

    def bulk(shape: Any) -> Callable[[Json, Any], Any]:
        parsed = leaf(JsonObject | None if NoneType in get_args(shape) else JsonObject)
        return lambda value, _: value if isinstance(value, Raw) else parsed(value, shape)

    # cattrs would coerce 5 into "5"; msgspec checks plain values exactly, with their `Meta` bounds.
    converter.register_structure_hook_factory(lambda shape: not _holds_record(shape), leaf)
    for plain in (str, int, float, bool, bytes):
        # These hooks also catch subclasses, and a StrEnum must come out as its member.
        converter.register_structure_hook(plain, lambda value, shape: leaf(shape)(value, shape))
    converter.register_structure_hook_factory(is_bulk, bulk)
    converter.register_structure_hook_factory(attrs.has, record)
    converter.register_structure_hook_factory(
        lambda shape: NoneType in get_args(shape) and _holds_record(shape), optional
    )
    return converter


def _holds_record(shape: Any) -> bool:
    return (isinstance(shape, type) and attrs.has(shape)) or any(map(_holds_record, get_args(shape)))


def _description(shape: Any) -> str | None:
    if isinstance(shape, Meta):
        return shape.description
    if isinstance(shape, EnumType) or get_origin(shape) is Literal:
        return f"one of {', '.join(map(str, get_args(shape) or shape))}"
    return next(filter(None, map(_description, get_args(shape))), None)


def _locate(cause: str, path: str) -> str:
    """cattrs reports our attribute names; the sender knows the camelCase ones."""
    sent = re.sub(r"(?<=\.)\w+", lambda name: camel(name[0]), path).removeprefix(".")
    return f"{sent}: {cause}" if sent else cause


def _describe(error: BaseException, shape: type | None) -> str:
    if isinstance(error, cattrs.ForbiddenExtraKeysError):
        return f"unknown field {', '.join(sorted(repr(key[:60]) for key in error.extra_fields)[:5])}"
    return str(error) if isinstance(error, ValueError) else format_exception(error, shape)
