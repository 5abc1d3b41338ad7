"""The head of an HTTP request to a provider: its address, its credential and MCP's own headers."""

import base64
import re
from collections.abc import Iterator
from typing import TypeAlias
from urllib.parse import urlsplit

from actors.executor import Target
from actors.upstream.session import CLIENT, SUBJECTS
from store import jsontext
from store.addresses import is_private_url
from store.errors import Code, HubError
from store.jsontext import Json, JsonObject
from store.profiles import Profile

# A tool's arguments that are copied into headers: the path to each, by the header's name.
Mirrors: TypeAlias = dict[str, tuple[str, ...]]

_TOKEN = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_PLAIN_VALUE = re.compile(r"(?!=\?base64\?.*\?=$)([!-~]([ -~]*[!-~])?)?")


def opening(profile: Profile) -> bytes:
    """What follows the verb in every request."""
    url = urlsplit(profile.url or "")
    return (
        f" {url.path or '/'}{'?' * bool(url.query)}{url.query} HTTP/1.1\r\nHost: {url.netloc}\r\n"
        f"User-Agent: {CLIENT['name']}/{CLIENT['version']}\r\nContent-Type: application/json\r\n"
        "Accept: application/json, text/event-stream\r\nAccept-Encoding: identity\r\n"
    ).encode()


def is_private(profile: Profile) -> bool:
    """Whether nobody between the hub and the server can read a request."""
    return is_private_url(profile.url or "")


def credential(target: Target, private: bool) -> bytes:
    profile, secret = target.profile, target.secret
    if secret is None:
        return b""
    if not (private or target.allow_plain_http):
        raise HubError(
            Code.FORBIDDEN_ACTION,
            f"Profile {profile.name!r} would send a credential over plain HTTP. "
            "Use an https:// address, or have an exception approved in the provider's declaration.",
        )
    if not (secret.isascii() and secret.isprintable()):
        raise HubError(
            Code.SOURCE_LOGIN_EXPIRED,
            "The credential holds a line break or a character that no header can carry. Set it again.",
        )
    name, scheme = profile.credential_header or "Authorization", profile.credential_scheme
    if scheme is None:
        scheme = "Bearer" if name.lower() == "authorization" else ""
    return f"{name}: {scheme}{' ' * bool(scheme)}{secret}\r\n".encode()


def line(name: str, value: str) -> bytes:
    """A header whose value is anyone's text, in Base64 where it could not stand as it is."""
    if not _PLAIN_VALUE.fullmatch(value):
        value = f"=?base64?{base64.b64encode(value.encode()).decode()}?="
    return f"{name}: {value}\r\n".encode()


def routing(method: str, params: JsonObject, mirrors: dict[str, Mirrors]) -> bytes:
    """The parts of a modern request that are repeated in its headers."""
    lines = line("Mcp-Method", method)
    if method in SUBJECTS and isinstance(subject := params.get(SUBJECTS[method]), str):
        lines += line("Mcp-Name", subject)
        if method == "tools/call" and subject in mirrors:
            lines += b"".join(_mirrored(params.get("arguments"), mirrors[subject]))
    return lines


def find_mirrors(schema: Json, path: tuple[str, ...] = ()) -> Mirrors:
    if not isinstance(schema, dict):
        return {}
    name, properties = schema.get("x-mcp-header"), schema.get("properties")
    found = {name: path} if isinstance(name, str) and _TOKEN.fullmatch(name) else {}
    for key, inner in properties.items() if isinstance(properties, dict) else ():
        found |= find_mirrors(inner, (*path, key))
    return found


def _mirrored(arguments: Json, mirrors: Mirrors) -> Iterator[bytes]:
    for name, path in mirrors.items():
        value = jsontext.member(arguments, *path)
        if isinstance(value, str | int | float):
            text = value if isinstance(value, str) else jsontext.canonical(value).decode()
            yield line(f"Mcp-Param-{name}", text)
