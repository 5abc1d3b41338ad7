"""Pointing harnesses at the hub, with the caller's permissions as each harness's own rules."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import TypeAlias

from attrs import Factory, define

from hub.harness.adapter import Adapter
from hub.harness.adapters import adapter_for, chosen
from hub.harness.connecting import bypasses
from hub.harness.connection import SERVER, TOKEN_KEYS, TOKEN_VARIABLE, Config, Connection, Rule
from hub.harness.folder import Folder, locked
from hub.harness.formats import settings_files
from hub.harness.items import File, invalid
from store.errors import HubError
from store.jsontext import Json, JsonObject

RECORD = ".hub-connect.json"  # which rules the hub wrote, so that it never removes a person's own

Permissions: TypeAlias = Mapping[str, Sequence[str]]  # tools, by verdict


def connect(
    path: Path,
    harnesses: Sequence[str],
    url: str,
    permissions: Permissions,
    *,
    user: bool,
    home: Path,
    oauth: bool | None = None,
) -> list[JsonObject]:
    """Every file is changed only once all of them could be read. Gives a report for each harness.

    Unless `oauth` says which, an entry keeps its way of signing in, and a new one gets the token's.
    """
    adapters = [adapter_for(harness) for harness in dict.fromkeys(harnesses)]
    with locked(path) as folder:
        edits = _Edits(folder, user)
        reports = [_connect(edits, adapter, url, permissions, oauth) for adapter in adapters]
        if changed := edits.changed():
            folder.apply(changed)
    for report, adapter in zip(reports, adapters, strict=True):
        written = edits.open(RECORD)[adapter.id]
        report |= bypasses.find(adapter.connection, written, None if user else path, home)
    return reports


def connectable(path: Path, *, user: bool) -> list[str]:
    """The harnesses detected. One that has no config for the user does not stop the others."""
    found = chosen(path, user=user)
    return [one for one in found if not user or adapter_for(one).connection.config.user] or found


@define
class _Edits:
    """Configs as plain values, to be changed in place."""

    folder: Folder
    user: bool
    opened: dict[str, tuple[File, JsonObject]] = Factory(dict)

    def locate(self, config: Config) -> str:
        names = config.user if self.user else config.project
        return next(filter(self.folder.is_file, names), names[-1])

    def open(self, name: str) -> JsonObject:
        if name not in self.opened:
            file = self.folder.read(name) or File(name, b"")
            with _blaming(name):
                self.opened[name] = file, settings_files.read(file)
        return self.opened[name][1]

    def changed(self) -> dict[str, File]:
        files = {}
        for name, (file, wanted) in self.opened.items():
            with _blaming(name):
                if wanted != settings_files.read(file):
                    files[self.folder.resolve(name)] = settings_files.rewrite(file, wanted)
        return files


def _connect(
    edits: _Edits, adapter: Adapter, url: str, permissions: Permissions, oauth: bool | None
) -> JsonObject:
    connection = adapter.connection
    if edits.user and not connection.config.user:
        raise invalid(f"{adapter.title} can be connected only in a project. Leave out --user.")
    record = edits.open(RECORD)
    with _blaming(RECORD):
        written = _at(record, [adapter.id], dict)
        before = {verdict: _at(written, [verdict], list) for verdict in connection.rules}
    names = [
        edits.locate(config) for config in (connection.config, connection.rules_config or connection.config)
    ]
    servers, rules = map(edits.open, names)
    with _blaming(names[0]):
        entry = _at(servers, [connection.servers, SERVER], dict)
        if oauth is None:
            oauth = bool(entry) and not any(sign in str(entry) for sign in (TOKEN_VARIABLE, "Authorization"))
        login = connection.oauth_login if oauth else None
        _put_server(entry, connection, url, with_token=login is None)
    with _blaming(names[1]):
        for verdict, rule in connection.rules.items():
            _remove_rules(rules, rule, set(map(str, before[verdict])) - set(permissions[verdict]))
        for verdict, rule in connection.rules.items():
            added = _add_rules(rules, rule, permissions[verdict])
            written[verdict] = [
                tool for tool in before[verdict] if tool in permissions[verdict] and tool not in added
            ] + added
    return {
        "harness": adapter.id,
        "files": list(dict.fromkeys(names)),
        "rules": {verdict: len(permissions[verdict]) for verdict in connection.rules},
        "oauthLogin": login,
        "notes": list(connection.notes),
    }


def _put_server(entry: JsonObject, connection: Connection, url: str, *, with_token: bool) -> None:
    if entry and entry.get(connection.url_key) != url and TOKEN_VARIABLE not in str(entry):
        raise invalid(f"It has another server called {SERVER}. Rename or remove that one.")
    for key, value in {connection.url_key: url, **deepcopy(connection.entry)}.items():
        if with_token or key not in TOKEN_KEYS:
            entry[key] = _at(entry, [key], dict) | value if isinstance(value, dict) else value
        elif own := _own_part(entry.get(key), value):
            entry[key] = own
        else:
            entry.pop(key, None)


def _own_part(held: Json, ours: Json) -> JsonObject:
    """A person's own headers and OAuth settings, without what hands over the token."""
    names = ours if isinstance(ours, dict) else {}
    return {name: held[name] for name in held if name not in names} if isinstance(held, dict) else {}


def _remove_rules(config: JsonObject, rule: Rule, tools: set[str]) -> None:
    """One that a person has changed since is theirs, and stays."""
    if not tools:
        return
    entries = list(map(rule.entry, tools))
    if rule.value is None:
        listed = _at(config, rule.path, list)
        listed[:] = [entry for entry in listed if entry not in entries]
        return
    table = _at(config, rule.path, dict)
    for name in [name for name in entries if table.get(name) == rule.value]:
        del table[name]


def _add_rules(config: JsonObject, rule: Rule, tools: Sequence[str]) -> list[str]:
    """Gives the tools that had no rule here. A rule that is there already is never replaced."""
    if not tools:
        return []
    place = _at(config, rule.path, list if rule.value is None else dict)
    added = [tool for tool in tools if rule.entry(tool) not in place]
    if rule.value is None:
        place += map(rule.entry, added)
    else:
        place |= {rule.name(tool): deepcopy(rule.value) for tool in added}
    return added


def _at(config: JsonObject, path: Sequence[str], shape: type) -> Json:
    """The table or list at `path`, which is made if it is missing."""
    value: Json = config
    for depth, key in enumerate(path, 1):
        expected = shape if depth == len(path) else dict
        value = value.setdefault(key, expected())
        if not isinstance(value, expected):
            raise invalid(f"`{'.'.join(path[:depth])}` must be a {'list' if expected is list else 'table'}.")
    return value


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except HubError as error:
        raise invalid(f"Nothing was changed, because of {name}: {error.message}") from None
