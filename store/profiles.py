"""A profile: what the host's operator wrote down about how to reach a provider or a webhook."""

import base64
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import urlsplit

from attrs import field, fields_dict, frozen

from store import jsontext
from store.addresses import is_private_url
from store.errors import Code, HubError
from store.folder import sync_folder, write_durably
from store.jsontext import JsonObject
from store.launchers import unpinned_package

MAX_PROFILE_BYTES = 64 * 1024
CONNECTORS = ("folder", "http-get")  # the transports that the hub serves itself
WEBHOOK = "webhook"  # the transport of a profile that takes bots' results, and is no provider


@frozen(cache_hash=True)
class Profile:
    name: str
    digest: str
    url: str | None = None
    command: tuple[str, ...] = ()
    folder: str | None = None
    connector: str | None = None
    timeout: float | None = None  # None: the worker's `upstream_call_seconds`
    scopes: tuple[str, ...] = ()
    shared: bool = False
    ca: str | None = None
    env: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    cwd: str | None = None
    credential_header: str | None = None
    credential_scheme: str | None = None
    credential_env: str | None = None
    oauth_client_id: str | None = None
    oauth_issuer: str | None = None
    oauth_token_url: str | None = None
    oauth_device_url: str | None = None
    oauth_authorize_url: str | None = None
    oauth_scope: str | None = None
    oauth_resource: str | None = None
    signing_key: str | None = field(default=None, repr=False)

    @property
    def transport(self) -> str:
        if self.signing_key:
            return WEBHOOK
        if self.url:
            return self.connector or "streamable-http"
        return "stdio" if self.command else "folder"

    @property
    def wants_credential(self) -> bool:
        return (self.credential_header, self.credential_scheme, self.credential_env) != (None, None, None)

    @property
    def signing_bytes(self) -> bytes:
        return base64.b64decode((self.signing_key or "").removeprefix("whsec_"))

    def settings(self) -> JsonObject:
        """What a reviewer sees: of the environment only the names, and no signing key."""
        names = {"env": [name for name, _ in self.env]} if self.env else {}
        shown = {key: getattr(self, key) for key in _KEYS if key != "signing_key"}
        return _stated(shown) | names


def parse(name: str, text: bytes) -> Profile:
    if len(text) > MAX_PROFILE_BYTES:
        raise _invalid(name, f"the file is larger than {MAX_PROFILE_BYTES} bytes")
    try:
        return _build(name, tomllib.loads(text.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise _invalid(name, "the file is not UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        raise _invalid(name, f"the file is not valid TOML: {error}") from None


class Profiles:
    """The operator's folder of profiles, and the copies that approved providers run from."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kept = folder / ".kept"
        self._approved: dict[str, Profile] = {}

    def read(self, name: str) -> Profile:
        try:
            with self._path(name).open("rb") as file:
                return parse(name, file.read(MAX_PROFILE_BYTES + 1))
        except OSError as error:
            raise _invalid(name, f"profiles/{name}.toml cannot be read ({error.strerror})") from None

    def keep(self, name: str) -> Profile:
        """Read a profile and keep a copy that later edits do not touch."""
        return self.keep_copy(self.read(name))

    def keep_copy(self, profile: Profile) -> Profile:
        _save(
            self._kept / profile.digest, _meaning(profile.name, {key: getattr(profile, key) for key in _KEYS})
        )
        return profile

    def approved(self, digest: str) -> Profile:
        if digest not in self._approved:
            copy = self._kept / digest
            text = copy.read_bytes() if digest.isalnum() and copy.is_file() else None
            if text is None or jsontext.sha256(text) != digest:
                raise HubError(
                    Code.SOURCE_NOT_APPROVED,
                    "This host has no intact copy of the approved profile. Refresh the provider.",
                )
            self._approved[digest] = _build(**jsontext.decode(text))
        return self._approved[digest]

    def write(self, name: str, settings: Mapping[str, Any]) -> Profile:
        import tomlkit  # slow to import, and only this command writes TOML

        path, profile = self._path(name), _build(name, settings)
        if not path.exists():
            _save(path, tomlkit.dumps(settings).encode())
        elif self.read(name) != profile:
            raise _invalid(name, f"{path} exists with other settings; edit it or choose another name")
        return profile

    def _path(self, name: str) -> Path:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", name):
            raise _invalid(name, "a name is up to 64 letters, digits, dots, hyphens and underscores")
        return self._folder / f"{name}.toml"


def _matching(pattern: str) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value) is not None


_is_text = _matching(r"[^\0\ud800-\udfff]*")
_is_signing_key = _matching(
    r"(whsec_)?([A-Za-z0-9+/]{4}){8,21}([A-Za-z0-9+/]{2}(==|[A-Za-z0-9+/][A-Za-z0-9+/=]))?"
)
_is_variable = _matching(r"[A-Za-z_][A-Za-z0-9_]*")


def _is_texts(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(map(_is_text, value))


def _is_path(value: Any) -> bool:
    return _is_text(value) and PurePath(value).is_absolute()


def _is_environment(value: Any) -> bool:
    return isinstance(value, dict) and all(map(_is_variable, value)) and all(map(_is_text, value.values()))


def _is_duration(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value <= 7 * 86400


def _is_url(value: Any) -> bool:
    try:
        return (
            _matching(r"https?://[!-~]+")(value) and bool((url := urlsplit(value)).hostname) and url.port != 0
        )
    except ValueError:
        return False


def _is_oauth_url(value: Any) -> bool:
    return _is_url(value) and is_private_url(value) and "@" not in urlsplit(value).netloc


_OAUTH_URL = "an https:// address, or http:// on loopback, without a user name"

# Each key: its test, what it must be, and the key that it only makes sense with.
_KEYS: dict[str, tuple[Callable[[Any], bool], str, str | None]] = {
    "url": (_is_url, "an http:// or https:// address in ASCII, without spaces", None),
    "command": (lambda v: _is_texts(v) and any(v[:1]), 'a list such as ["server", "--flag"]', None),
    "folder": (_is_path, "the absolute path of a folder of documents", None),
    "connector": (_matching("http-get"), '"http-get"', "url"),
    "timeout": (_is_duration, "a number of seconds, above 0 and up to a week", None),
    "scopes": (lambda v: _is_texts(v) and all(v), "a list of scope names", None),
    "shared": (lambda v: type(v) is bool, "true or false", None),
    "ca": (_is_path, "the absolute path of a PEM file", "url"),
    "env": (_is_environment, "a table of variable names with strings as values", "command"),
    "cwd": (_is_path, "the absolute path of a folder", "command"),
    "credential_header": (_matching(r"[A-Za-z0-9_-]+"), "the name of an HTTP header", "url"),
    "credential_scheme": (_matching(r"[A-Za-z0-9_-]*"), 'one word such as "Bearer", or empty', "url"),
    "credential_env": (_is_variable, "the name of an environment variable", "command"),
    "oauth_client_id": (_matching(r"[ -~]+"), "the hub's client id at the authorization server", None),
    "oauth_issuer": (_is_oauth_url, _OAUTH_URL, "oauth_client_id"),
    "oauth_token_url": (_is_oauth_url, _OAUTH_URL, "oauth_client_id"),
    "oauth_device_url": (_is_oauth_url, _OAUTH_URL, "oauth_token_url"),
    "oauth_authorize_url": (_is_oauth_url, _OAUTH_URL, "oauth_token_url"),
    "oauth_scope": (_matching(r"[ -~]+"), "OAuth scopes with spaces between them", "oauth_client_id"),
    "oauth_resource": (_matching(r"[!-~]*"), "a resource indicator, or empty", "oauth_client_id"),
    "signing_key": (
        _is_signing_key,
        "24 to 66 random bytes in base64, as from `openssl rand -base64 32`",
        "url",
    ),
}
_WEBHOOK_KEYS = ("url", "signing_key", "timeout", "scopes", "ca")


def _build(name: str, settings: Mapping[str, Any]) -> Profile:
    for fault in chain(_faults(settings), _webhook_faults(settings)):
        raise _invalid(name, fault)
    values: JsonObject = dict(settings) | {
        "command": tuple(settings.get("command", ())),
        "scopes": tuple(sorted(set(settings.get("scopes", ())))),
        "env": tuple(sorted(settings.get("env", {}).items())),
    }
    return Profile(name, jsontext.sha256(_meaning(name, values)), **values)


def _faults(settings: Mapping[str, Any]) -> Iterator[str]:
    """Only the first fault is asked for, so each check may rely on those before it."""
    for key, value in settings.items():
        if key not in _KEYS:
            yield f"{key!r} is not a setting; the settings are {', '.join(_KEYS)}"
        holds, expected, needs = _KEYS[key]
        if not holds(value):
            yield f"{key} must be {expected}"
        if needs and needs not in settings:
            yield f"{key} goes only with {needs}"
    if len(settings.keys() & {"url", "command", "folder"}) != 1:
        yield "give either url or command, or else folder"
    if "connector" in settings and re.search(r"[?#]|//.*(//|/\.\.?(/|$))", settings["url"]):
        yield "a connector's url is a base address, with no query, fragment, empty or dot segment"
    if "@" in urlsplit(settings.get("url", "")).netloc:
        yield "url must not hold a user name or password; store the secret with `hub credential set`"
    if "oauth_client_id" in settings and ("oauth_issuer" in settings) == ("oauth_token_url" in settings):
        yield "with oauth_client_id, give either oauth_issuer or oauth_token_url"
    if "ca" in settings and not settings["url"].startswith("https:"):
        yield "ca goes only with an https:// url"
    if "command" in settings and (package := unpinned_package(settings["command"])) is not None:
        yield f"command must name an exact version of {package!r}, as in name@1.2.3"


def _webhook_faults(settings: Mapping[str, Any]) -> Iterator[str]:
    if "signing_key" not in settings:
        return
    if others := sorted(settings.keys() - _WEBHOOK_KEYS):
        yield f"with signing_key it is a webhook, which takes no {others[0]}"
    if not is_private_url(settings["url"]):
        yield "a webhook's url must be https://, or http:// on loopback"


def _stated(values: Mapping[str, Any]) -> JsonObject:
    """Leave out the defaults, so that a setting added in a later release changes no digest."""
    declared = fields_dict(Profile)
    return {
        key: dict(value) if key == "env" else list(value) if isinstance(value, tuple) else value
        for key, value in values.items()
        if value != declared[key].default
    }


def _meaning(name: str, values: Mapping[str, Any]) -> bytes:
    return jsontext.canonical({"name": name, "settings": _stated(values)})


def _save(path: Path, data: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    sync_folder(path.parent.parent)
    write_durably(path, data)


def _invalid(name: str, cause: str) -> HubError:
    return HubError(Code.INVALID_PROFILE, f"Profile {name[:64]!r}: {cause}.")
