"""Reading a JSON or TOML config, and changing it so that whatever keeps its value keeps its text and comments."""

import json
import re
from collections.abc import Iterator, MutableMapping
from typing import Any

from attrs import evolve, frozen

from hub.harness.formats.documents import decode_text, parse_toml
from hub.harness.items import File, invalid
from store import jsontext
from store.jsontext import Json, JsonObject

_BOM = b"\xef\xbb\xbf"
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*"?)|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|,(?=\s*[}\]])')
# What leads up to a token, and the token.
_TOKEN = re.compile(r'((?:\s|//[^\n]*|/\*[\s\S]*?\*/)*+)("(?:[^"\\]|\\.)*+"|[][{}:,]|[^][{}:,\s/]+)')


def parse_config(file: File) -> JsonObject:
    if file.path.endswith(".toml"):
        return parse_toml(file.data)
    text = decode_text(file.data)
    for _ in ("comments", "the trailing commas that comments hid"):
        # Blanked and not cut out, so that an error gives its place in the file.
        text = _STRING_OR_COMMENT.sub(lambda found: found[1] or " " * len(found[0].encode()), text)
    config = jsontext.decode(text)
    if not isinstance(config, dict):
        raise invalid("It must hold one JSON object.")
    return config


def table_at(value: Json, *path: str) -> JsonObject:
    """The table at `path`, or an empty one wherever a config has something else."""
    if not isinstance(value, dict):
        return {}
    return table_at(value.get(path[0]), *path[1:]) if path else value


def read(file: File) -> JsonObject:
    return parse_config(file) if file.data.removeprefix(_BOM).strip() else {}


def rewrite(file: File, wanted: JsonObject) -> File:
    """`file` with the content `wanted`. Lists keep their order; what is new goes at the end."""
    old, text = read(file), decode_text(file.data)
    is_crlf = 0 < text.count("\r\n") == text.count("\n")
    text = text.replace("\r\n", "\n") if is_crlf else text
    text = _toml(text, old, wanted) if file.path.endswith(".toml") else _json(text, old, wanted)
    data = (text.replace("\n", "\r\n") if is_crlf else text).encode()
    changed = evolve(file, data=_BOM * file.data.startswith(_BOM) + data)
    if read(changed) != wanted:
        raise invalid("It is laid out in a way that cannot be edited safely.")
    return changed


def _toml(text: str, old: JsonObject, wanted: JsonObject) -> str:
    import tomlkit  # slow to import, and only one harness needs it

    document = tomlkit.parse(text)
    _update_table(document, old, wanted)
    return tomlkit.dumps(document)


def _update_table(table: MutableMapping[str, Any], old: JsonObject, wanted: JsonObject) -> None:
    for key in old.keys() - wanted.keys():
        del table[key]
    for key, value in wanted.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update_table(table[key], old[key], value)
        elif isinstance(value, list) and isinstance(old.get(key), list) and value != old[key]:
            for gone in (one for one in old[key] if one not in value):
                table[key].remove(gone)
            table[key].extend(one for one in value if one not in old[key])
        elif value != old.get(key):
            table[key] = value


def _json(text: str, old: JsonObject, wanted: JsonObject) -> str:
    text = text if text.strip() else "{}\n"
    [(lead, root)] = _split(text, 0)
    indented = re.search(r'\n([ \t]+)"', text)
    layout = _Layout(indented[1] if indented else "  ")
    return lead + _patch(root, old, wanted, layout) + text[len(lead) + len(root) :]


@frozen
class _Layout:
    step: str
    margin: str = "\n"

    @property
    def inner(self) -> "_Layout":
        return evolve(self, margin=self.margin + self.step)

    def render(self, value: Json) -> str:
        return json.dumps(value, indent=self.step, ensure_ascii=False).replace("\n", self.margin)


def _patch(source: str, old: Json, wanted: Json, layout: _Layout) -> str:
    if old == wanted:
        return source
    if type(old) is not type(wanted) or not isinstance(old, dict | list):
        return layout.render(wanted)
    pieces, inner = list(_split(source, 1)), layout.inner
    end = source[1 + sum(len(lead) + len(piece) for lead, piece in pieces) : -1]
    if isinstance(old, dict) and sum(piece == ":" for _, piece in pieces) != len(old):
        raise invalid("It has a key twice. Remove one of the two.")
    members, pending = [], ""  # `pending` holds the comments of the commas and members that were passed
    entries, values = iter(pieces), iter(old)
    for lead, piece in entries:
        member = None
        if piece != "," and isinstance(old, list):
            member = piece if next(values) in wanted else None
        elif piece != ",":
            key, colon, (gap, value) = jsontext.decode(piece), "".join(next(entries)), next(entries)
            if key in wanted:
                member = piece + colon + gap + _patch(value, old[key], wanted[key], inner)
        if member is None:
            pending += lead if lead.strip() else ""
        else:
            members.append(_joined(pending, lead) + member)
            pending = ""
    end = _joined(pending, end)
    if isinstance(old, list):
        added = [inner.render(value) for value in wanted if value not in old]
    else:
        added = [f"{inner.render(key)}: {inner.render(wanted[key])}" for key in wanted if key not in old]
    if added:
        members += [end.rstrip() * (index == 0) + inner.margin + one for index, one in enumerate(added)]
        end = layout.margin
    return source[0] + ",".join(members) + end + source[-1]


def _joined(comments: str, lead: str) -> str:
    """A comment's line break must stay, but need not be there twice."""
    return (comments.rstrip() if lead.startswith("\n") else comments) + lead


def _split(text: str, start: int) -> Iterator[tuple[str, str]]:
    """Each whole value, colon and comma from `start` to the closing bracket, with the text before it."""
    depth, lead, position, begin = 0, "", start, start
    while token := _TOKEN.match(text, position):
        position = token.end()
        if depth == 0:
            lead, begin = token[1], token.start(2)
        depth += (token[2] in ("{", "[")) - (token[2] in ("}", "]"))
        if depth < 0:
            return
        if depth == 0:
            yield lead, text[begin:position]
