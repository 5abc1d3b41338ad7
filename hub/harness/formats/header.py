"""The YAML of a frontmatter header, read as leniently as the most lenient harness reads it.

Scalars stay text, so `version: 1.10` and `name: no` mean what they say.
"""

import re
from collections.abc import Iterator
from enum import Enum

import yaml
from attrs import frozen

from hub.harness.items import invalid
from store.jsontext import Json, encode

MAX_DEPTH = 16

_BLANKS = " \t\u00a0"
_ODD_INDENT = re.compile(f"^[{_BLANKS}]+", re.MULTILINE)
_KEY = re.compile(r"""^["']?(\w[\w .-]{0,80}?)["']?[ \t]{0,80}:(?!//)""", re.MULTILINE)
_NOTHING_BUT_COMMENTS = re.compile(r"(?:[ \t]*(?:#.*)?\n)*")
_NESTED_COLON = re.compile(r"""^( +[\w.-]+: +)([^\s"'\[{|>].*: .*)$""", re.MULTILINE)
_PLAIN = re.compile(r"(?!(?i:true|false|null|yes|no|on|off|y|n)$)[A-Za-z][\w-]*", re.ASCII)
_UNPRINTABLE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Flaw(Enum):
    """What makes some harnesses drop a file that others load."""

    BOM = "a byte order mark"
    COLON = "an unquoted colon"
    BRACKETS = "unquoted brackets"
    SYNTAX = "text that is not valid YAML"
    SPACING = "spacing that YAML does not allow"
    NO_NAME = "no name"


@frozen
class Field:
    """One top-level key. `source` is its text, up to the next key."""

    key: str
    value: Json
    source: str
    flaw: Flaw | None = None

    @property
    def inline(self) -> str:
        """The value as it was typed, on one line."""
        lines = self.source.partition(":")[2].split("\n")
        return " ".join(line.strip() for line in lines if line.strip() and not line.startswith("#"))


def parse_header(text: str) -> list[Field]:
    """The fields of a header whose lines end in LF. A value that YAML rejects is read as plain text."""
    keys = list(_KEY.finditer(text))
    try:
        values = _load(text)
    except yaml.YAMLError:
        values = None
    if isinstance(values, dict):
        pending = dict(values)
        keys = [key for key in keys if pending.pop(key[1], None) is not None]
        if not pending:
            return [Field(key, values[key], source) for key, source in _split(text, keys)]
    if not _NOTHING_BUT_COMMENTS.fullmatch(text, 0, keys[0].start() if keys else len(text)):
        raise invalid("Its header must be `key: value` lines that start in the first column.")
    fields = [_read_alone(key, source) for key, source in _split(text, keys)]
    _mapping([(field.key, field.value) for field in fields])
    return fields


def render_field(key: str, value: Json) -> str:
    """One line that every YAML parser reads back as `value`."""
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return f"{key}: {value}\n"
    return f"{key}: {_flow(value)}\n"


def _flow(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", encode(value).decode())


def _split(text: str, keys: list[re.Match[str]]) -> Iterator[tuple[str, str]]:
    for key, following in zip(keys, [*keys[1:], None], strict=False):
        yield key[1], text[key.start() : following.start() if following else None]


def _read_alone(key: str, source: str) -> Field:
    """Read one key of a header that is invalid as a whole. A flawed field's `source` is valid YAML."""
    label, _, rest = source.partition(":")
    opening = rest.partition("\n")[0].strip()
    mended = _ODD_INDENT.sub(
        lambda indent: " " * len(indent[0].expandtabs(2)), f"{label}: {rest.lstrip(_BLANKS)}"
    )
    attempts = [(source, None), (mended, Flaw.SPACING)]
    if not opening:
        attempts.append(
            (_NESTED_COLON.sub(lambda line: line[1] + _flow(line[2].rstrip()), mended), Flaw.SYNTAX)
        )
    for attempt, flaw in attempts:
        try:
            values = _load(attempt)
        except yaml.YAMLError:
            continue
        if isinstance(values, dict) and list(values) == [key]:
            return Field(key, values[key], attempt, flaw)
    if not opening or re.fullmatch(r"[|>][+-]?", opening):
        raise invalid(f"The lines under `{key}` in its header are not valid YAML. Check their indentation.")
    text = Field(key, None, source).inline
    return Field(key, text, render_field(key, text), _flaw_of_line(text) if text == opening else Flaw.SYNTAX)


def _flaw_of_line(text: str) -> Flaw:
    if text.startswith("["):
        return Flaw.BRACKETS
    return Flaw.COLON if text[0].isalnum() and ": " in text else Flaw.SYNTAX


def _load(text: str) -> Json:
    """Build values from libyaml's events, which bounds nesting and never expands an alias."""
    open_nodes: list[list[Json]] = [[]]
    anchors = set()
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.AliasEvent):
            if event.anchor in anchors:
                raise invalid("Its header uses a YAML alias. Write the value out instead.")
            raise yaml.YAMLError
        if isinstance(event, yaml.NodeEvent):
            anchors.add(event.anchor)
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and event.value in ("~", "null")
            open_nodes[-1].append("" if is_null else event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(open_nodes) > MAX_DEPTH:
                raise invalid(f"Its header is nested deeper than {MAX_DEPTH} levels.")
            open_nodes.append([])
        elif isinstance(event, yaml.CollectionEndEvent):
            nodes = open_nodes.pop()
            is_list = isinstance(event, yaml.SequenceEndEvent)
            open_nodes[-1].append(
                nodes if is_list else _mapping(list(zip(nodes[::2], nodes[1::2], strict=True)))
            )
    return open_nodes[0][0] if open_nodes[0] else {}


def _mapping(pairs: list[tuple[Json, Json]]) -> dict[str, Json]:
    mapping: dict[str, Json] = {}
    for key, value in pairs:
        if not isinstance(key, str):
            raise yaml.YAMLError  # `{{name}}` is a template's placeholder, not a mapping inside a key
        if key in mapping:
            raise invalid(f"Its header has the key {key!r} twice. Keep one.")
        mapping[key] = value
    return mapping
