"""What in a harness's configs goes around the hub: direct servers, and rules that the hub did not write."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hub.harness.connection import SERVER, Connection
from hub.harness.formats import settings_files
from hub.harness.formats.settings_files import table_at
from hub.harness.items import File
from store import jsontext
from store.errors import HubError
from store.jsontext import Json, JsonObject


def find(
    connection: Connection, written: Mapping[str, Sequence[str]], project: Path | None, home: Path
) -> JsonObject:
    """The user's own configs count in every project. `written` holds the hub's tools, by verdict."""
    configs = dict(_configs(connection, project, home))
    direct = [
        {"name": name, "file": file}
        for file, config in configs.items()
        for name, entry in table_at(config, connection.servers).items()
        if name != SERVER and table_at(entry).get("enabled") is not False
    ]
    names = [SERVER, *(server["name"] for server in direct)]
    prefixes = (connection.mcp_prefix,) if connection.mcp_prefix else tuple(f"{name}_" for name in names)
    old = [
        {"rule": rule, "file": file}
        for file, config in configs.items()
        for rule in dict.fromkeys(_old_rules(connection, config, written, prefixes))
    ]
    return {"directServers": direct, "oldRules": old}


def _old_rules(
    connection: Connection,
    config: JsonObject,
    written: Mapping[str, Sequence[str]],
    prefixes: tuple[str, ...],
) -> Iterator[str]:
    entry = table_at(config, connection.servers, SERVER)
    for key, value in connection.blanket.items():
        if entry.get(key) == value:
            yield f"{connection.servers}.{SERVER}.{key} = {_shown(value)}"
    own = {
        (rule.path, rule.name(tool), _shown(rule.value))
        for verdict, rule in connection.rules.items()
        for tool in written[verdict]
    }
    for rule in connection.rules.values():
        place = table_at(config, *rule.path[:-1]).get(rule.path[-1])
        stated = dict.fromkeys(map(_tool_in, place)) if isinstance(place, list) else table_at(place)
        for name, value in stated.items():
            is_mcp = rule.path[0] == connection.servers or name.startswith(prefixes)
            if is_mcp and (rule.path, name, _shown(value)) not in own:
                yield f"{'.'.join(rule.path)}: {name}" + (f" = {_shown(value)}" if value else "")


def _tool_in(entry: Json) -> str:
    return str(table_at(entry).get("tool", entry))


def _configs(connection: Connection, project: Path | None, home: Path) -> Iterator[tuple[str, JsonObject]]:
    both = [config for config in (connection.config, connection.rules_config) if config]
    places = {f"~/{name}": home / name for config in both for name in config.user}
    if project:
        names = [*(name for config in both for name in config.project), *connection.more_configs]
        places = {name: project / name for name in names} | places
    for shown, path in places.items():
        with suppress(OSError, HubError):  # the harness cannot take anything from it either
            yield shown, settings_files.read(File(path.name, path.read_bytes()))


def _shown(value: Json) -> str:
    return jsontext.encode(value).decode()
