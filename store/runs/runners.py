"""A runner: the harness and the model that a host's operator has pinned for runs."""

import tomllib
from pathlib import PurePath
from typing import Annotated, TypeAlias
from urllib.parse import urlsplit

import msgspec
from attrs import frozen
from msgspec import Meta

from store.addresses import is_private_url
from store.errors import Code, HubError
from store.folder import DataFolder, write_durably
from store.identity import host_names
from store.jsontext import JsonObject
from store.shapes import Line, Name

DEFAULT = "default"

_Path: TypeAlias = Annotated[str, Meta(pattern=r"^/[^\x00:]+\Z")]


class Runner(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    harness: Name
    executable: _Path
    version: Line
    sha256: str  # of the executable, with its installed packages if it has any
    model: Line
    model_url: Annotated[str, Meta(pattern=r"^https?://[^\s?#@]+\Z")]
    key_env: Line | None = None
    key_file: _Path | None = None
    runtime: tuple[_Path, ...] = ()  # what else the executable needs to see
    scopes: tuple[str, ...] = ()  # none: the root scope
    timeout: Annotated[float, Meta(gt=0, le=86400)] = 1800

    def __post_init__(self) -> None:
        if not is_private_url(self.model_url) or urlsplit(self.model_url).port == 0:
            raise ValueError("model_url must be an https:// address, or http:// on loopback")
        if self.key_env and self.key_file:
            raise ValueError("give either key_env or key_file")
        if self.key_file and any(map(PurePath(self.key_file).is_relative_to, self.runtime)):
            raise ValueError("key_file must lie outside the runtime, which runs can read")


@frozen
class Runners:
    folder: DataFolder

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.runners.glob("*.toml"))

    def read(self, name: str) -> Runner:
        try:
            return parse(name, tomllib.loads((self.folder.runners / f"{name}.toml").read_text("utf-8-sig")))
        except (OSError, ValueError) as error:
            raise _invalid(name, getattr(error, "strerror", error)) from None

    def write(self, name: str, runner: Runner) -> None:
        import tomlkit  # slow to import, and only this command writes TOML

        self.folder.create()
        self.folder.runners.mkdir(mode=0o700, exist_ok=True)
        text = tomlkit.dumps(msgspec.to_builtins(runner))
        write_durably(self.folder.runners / f"{name}.toml", text.encode())

    def choose(self, name: str | None, scope_names: tuple[str, ...]) -> Runner:
        """The named runner; or else the scope's only one, or the one called `default`."""
        read = {each: self.read(each) for each in self.names() if name in (None, each)}
        usable = {
            each: runner for each, runner in read.items() if host_names.admit(runner.scopes, scope_names)
        }
        if len(usable) == 1:
            return usable.popitem()[1]
        if DEFAULT in usable:
            return usable[DEFAULT]
        if usable:
            raise HubError(Code.INVALID_PAYLOAD, f"Say which runner you mean: {', '.join(usable)}.")
        which = f"no runner {name}" if name else "no runner"
        message = (
            f"The worker's host has {which} for this scope. Its operator adds one with `hub runner add`."
        )
        raise HubError(Code.INVALID_PROFILE, message)


def parse(name: str, settings: JsonObject) -> Runner:
    try:
        msgspec.convert(name, Name)
        return msgspec.convert(settings, Runner)
    except msgspec.ValidationError as error:
        raise _invalid(name, str(error).replace("$.", "")) from None


def _invalid(name: str, cause: object) -> HubError:
    return HubError(Code.INVALID_PROFILE, f"Runner {name[:64]!r}: {cause}.")
