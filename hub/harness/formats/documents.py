"""An entry file as a header and a body, whether it is Markdown with frontmatter or TOML."""

import re
import tomllib
from collections.abc import Collection, Mapping

from attrs import frozen

from hub.harness.formats.header import Field, Flaw, parse_header, render_field
from hub.harness.items import invalid
from store.jsontext import Json, JsonObject, encode

MAX_HEADER_CHARACTERS = 64 * 1024

_BOM = "\ufeff"
_OPENING = re.compile(r"(\s*)---([^\S\r\n]*)(\r\n|\r|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])---([^\S\r\n]*)(?:\r\n|\r|\n|\Z)")
_LIST_ITEM = re.compile(r"(?:[^\s,()]+|\([^()]*\))+")


@frozen
class Document:
    fields: Mapping[str, Field]
    body: str
    flaws: frozenset[Flaw] = frozenset()
    newline: str = "\n"

    def get(self, key: str) -> Json:
        return self.fields[key].value if key in self.fields else None

    def text(self, key: str) -> str:
        """A field as text. `argument-hint: [file]` is a list to YAML, but its author meant the brackets."""
        field = self.fields.get(key)
        if field is None:
            return ""
        return field.value.strip() if isinstance(field.value, str) else field.inline

    def flag(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "yes", "on")

    def names(self, key: str) -> list[str]:
        """A list of names, given as a list or as one string. `Bash(git add, git mv)` is one name."""
        value = self.get(key) or []
        if isinstance(value, str) and not value.startswith(("[", "{")):
            return _LIST_ITEM.findall(value)
        if isinstance(value, list) and all(isinstance(name, str) for name in value):
            return value
        raise invalid(f"`{key}` in its header must be a list of names.")

    def to_markdown(self, put: JsonObject, drop: Collection[str] = ()) -> bytes:
        """The document with a valid header. Fields that need no change keep their own text."""
        lines = {key: field.source for key, field in self.fields.items() if key not in drop}
        lines |= {key: render_field(key, value) for key, value in put.items()}
        header = f"---\n{''.join(lines.values())}---\n" if lines or _OPENING.match(self.body) else ""
        return (header.replace("\n", self.newline) + self.body).encode()


def decode_text(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise invalid(f"It is not UTF-8 text (line {line}). Save it as UTF-8.") from None
    if "\0" in text:
        raise invalid("It holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8.")
    return text


def read_markdown(data: bytes) -> Document:
    text = decode_text(data)
    flaws = {Flaw.BOM} if data.startswith(_BOM.encode()) else set()
    opening = _OPENING.match(text)
    if opening is None:
        return Document({}, text, frozenset(flaws))
    closing = _CLOSING.search(text, opening.end())
    if closing is None:
        raise invalid("Its header starts with --- but never ends. Add a closing --- line.")
    if closing.start() > MAX_HEADER_CHARACTERS:
        raise invalid(f"Its header is longer than {MAX_HEADER_CHARACTERS:,} characters.")
    fields = parse_header(re.sub(r"\r\n?", "\n", text[opening.end() : closing.start()]))
    flaws |= {field.flaw for field in fields if field.flaw}
    if opening[1] or opening[2] or closing[1] or opening[3] == "\r":
        flaws.add(Flaw.SPACING)
    newline = "\r\n" if opening[3] == "\r\n" else "\n"
    return Document({field.key: field for field in fields}, text[closing.end() :], frozenset(flaws), newline)


def read_toml(data: bytes, body_key: str) -> Document:
    values = parse_toml(data)
    body = values.pop(body_key, None)
    if not isinstance(body, str):
        raise invalid(f"It has no `{body_key}` text.")
    return Document({key: Field(key, value, render_field(key, value)) for key, value in values.items()}, body)


def parse_toml(data: bytes) -> JsonObject:
    try:
        return tomllib.loads(decode_text(data))
    except (ValueError, RecursionError) as error:
        raise invalid(f"It is not valid TOML: {error}.") from None


def to_toml(values: JsonObject) -> bytes:
    return "".join(f"{key} = {_toml_value(value)}\n" for key, value in values.items()).encode()


def _toml_value(value: Json) -> str:
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{_toml_value(key)} = {_toml_value(inner)}" for key, inner in value.items())
            + "}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    if "\n" in value and not re.search(r"'''|'\Z|[\x00-\x08\x0b-\x1f\x7f]", value):
        return f"'''\n{value}'''"
    return encode(value).decode().replace("\x7f", "\\u007f")
