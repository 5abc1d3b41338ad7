"""What handlers are shown of a call: its binding, and the subjects that its arguments map onto."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TypeAlias

from store import blobs, jsontext, shapes
from store.database import Reader, cached
from store.errors import Code, HubError
from store.hooks.mappings import HostMapping
from store.hooks.points import CommandTree, Contract, Point
from store.jsontext import Json, JsonObject, Raw
from store.materials import originals
from store.providers import pinned
from store.providers.declaration import Declaration
from store.providers.pinned import Tool

MAX_LINES = 1000
MAX_ORIGINAL_BYTES = 1024 * 1024

Line: TypeAlias = tuple[int | None, JsonObject]  # a subject, and its place in the argument it came from

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")


class Source(NamedTuple):
    """An approved command tree or contract."""

    id: str
    name: str
    sha256: str
    content: Raw


@cached("assets", keep=64)
def source(db: Reader, scope_id: str, name: str, point: Point) -> Source:
    original = originals.approved(db, scope_id, name)
    shape, noun = (CommandTree, "command tree") if point is Point.DEVICE_COMMAND else (Contract, "contract")
    unusable = f"The original {name} is no {noun}, so nothing can be verified against it."
    if original.size > MAX_ORIGINAL_BYTES:
        raise HubError(Code.HOOK_FAILED, f"{unusable} It is larger than {MAX_ORIGINAL_BYTES:,} bytes.")
    stored = blobs.read(db.folder, original.blob(db))
    try:
        content = jsontext.decode(stored.decode("utf-8-sig"))
        shapes.parse(shape, content)
    except (HubError, UnicodeError) as error:
        raise HubError(Code.HOOK_FAILED, f"{unusable} {error}") from None
    return Source(original.id, name, original.sha256, Raw(jsontext.encode(content)))


@cached()
def _resource(db: Reader, provider_revision_id: str) -> Raw:
    """The provider as a binding shows it, with the host policy of its approved declaration."""
    provider = pinned.provider(db, provider_revision_id)
    shown = {
        "name": provider.name,
        "revisionId": provider.revision_id,
        "allowedTestHosts": provider.declaration.allowed_test_hosts,
        "hostCommandPolicies": shapes.dump(provider.declaration.host_command_policies),
    }
    return Raw(jsontext.encode(shown))


def binding(db: Reader, tool: Tool, read: Source | None, input_revision: str) -> JsonObject:
    return {
        "method": tool.name,
        "resource": _resource(db, tool.provider.revision_id),
        "source": read and {"id": read.id, "name": read.name, "sha256": read.sha256},
        "inputRevision": input_revision,
    }


def mapped(point: Point, tool: Tool, arguments: bytes, read: Source | None) -> list[Line]:
    """The subjects of a verify point. Arguments that cannot be verified are refused."""
    given, verify = jsontext.decode(arguments, jsontext.KEPT_DEPTH), tool.rule.verify
    content = read and read.content
    if point is Point.DEVICE_COMMAND and verify.device_command:
        commands = _lines(_texts(given, verify.device_command.command))
        return [(line, {"command": command, "tree": content}) for line, command in commands]
    if point is Point.WORKBOOK and verify.workbook:
        clients = enumerate(_texts(given, verify.workbook.client), 1)
        return [(line, {"client": client, "contract": content}) for line, client in clients]
    assert verify.host_command, "a stage exists only for a point that is mapped"
    return list(_host_commands(verify.host_command, tool, given))


def breach(declaration: Declaration, subject: JsonObject) -> tuple[str, JsonObject] | None:
    """The code and facts with which the declaration's host policy blocks a host command, if it does."""
    host = subject["host"]
    if host not in declaration.allowed_test_hosts:
        return "HOST_NOT_ALLOWED", {"host": host[:200], "allowedTestHosts": declaration.allowed_test_hosts}
    policy = declaration.host_command_policies.get(host)
    if policy and not policy.allows(subject["command"], subject["method"]):
        return "HOST_COMMAND_NOT_ALLOWED", {"host": host, "allowed": shapes.dump(policy)}
    return None


def _host_commands(mapping: HostMapping, tool: Tool, given: JsonObject) -> Iterator[Line]:
    """A shell's command may span lines, so each is judged whole."""
    host = _text(given, mapping.host)
    method = _text(given, mapping.method) if mapping.method else tool.definition["name"]
    taken = (mapping.command, mapping.host, mapping.method)
    kwargs = Raw(jsontext.encode({name: value for name, value in given.items() if name not in taken}))
    for line, command in enumerate(_texts(given, mapping.command), 1):
        yield line, {"command": command, "host": host, "method": method, "kwargs": kwargs}


def _lines(texts: list[str]) -> list[tuple[int, str]]:
    """Blank lines are counted, so that a number is the one that the author's editor shows."""
    every = (line[1] for text in texts for line in _LINE.finditer(text) if line[0] or not text)
    lines = list(islice(every, MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise _too_many()
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip(" \t")]


def _texts(given: JsonObject, name: str) -> list[str]:
    value = given.get(name)
    texts: list[Json] = value if isinstance(value, list) else [value]
    if len(texts) > MAX_LINES:
        raise _too_many()
    if not texts or not all(isinstance(text, str) for text in texts):
        raise _unverifiable(name, "a string or a list of strings")
    return texts


def _text(given: JsonObject, name: str) -> str:
    if not isinstance(value := given.get(name), str):
        raise _unverifiable(name, "a string")
    return value


def _unverifiable(name: str, wanted: str) -> HubError:
    return HubError(Code.INVALID_PAYLOAD, f"The argument {name} is verified, so it must be {wanted}.")


def _too_many() -> HubError:
    return HubError(Code.INVALID_PAYLOAD, f"At most {MAX_LINES:,} lines are verified in one call. Split it.")
