"""Hooks and MCP servers in a harness's config, as drafts that carry no secret and no address.

A config is first cut down to an outline, by keeping only what is known to be harmless. The outline is what
a client uploads, and cutting it down again changes nothing, so the server trusts no client to have done it.
"""

import re
from collections.abc import Callable, Iterator

from attrs import evolve

from hub.harness.connection import SERVER
from hub.harness.formats.documents import to_toml
from hub.harness.formats.settings_files import parse_config, table_at
from hub.harness.importing.layout import Candidate
from hub.harness.importing.manifests import make_item
from hub.harness.importing.sensitive import find_addresses, find_credential
from hub.harness.items import File, Item, Kind, invalid
from hub.harness.paths import join
from store import jsontext
from store.jsontext import Json, JsonObject

ReadFile = Callable[[str], File | None]

_SERVER_TABLES = ("mcpServers", "mcp_servers", "mcp")
_SECRET_TABLES = ("env", "environment", "headers", "http_headers", "env_http_headers")
_LANGUAGES = {"sh": "shell", "bash": "shell", "py": "python", "ts": "ts"}
_SCRIPT = re.compile(r"(?:\$\{?\w+\}?/|\./)?((?:[\w.-]+/)*[\w.-]+\.(?:sh|bash|py|ts))")
_WORD = re.compile(r"[\w-]{1,80}")


def outline(candidate: Candidate, file: File, read: ReadFile) -> tuple[JsonObject, list[str]]:
    """What may leave the machine of this config, and warnings about what was left behind."""
    config = parse_config(file)
    warnings: list[str] = []
    kept: JsonObject = {}
    if candidate.plugin and file.path == candidate.plugin.manifest:
        kept = {
            key: config[key] for key in ("name", "version", "description") if isinstance(config.get(key), str)
        }
        if custom := [key for key in ("agents", "commands") if config.get(key)]:
            warnings.append(
                f"Its own paths for {' and '.join(custom)} are not followed; the usual folders are."
            )
    if servers := {name: _server(entry) for name, entry in _servers(file.path, config).items()}:
        if any(find_addresses(name) or find_credential(name, labelled=False) for name in servers):
            raise invalid("An MCP server in it is named by an address or a credential. Rename the server.")
        kept["mcpServers"] = servers
    for event, groups in table_at(config, "hooks").items():
        handlers = list(_handlers(groups))
        if event in candidate.adapter.hook_events:
            kept.setdefault("hooks", {})[event] = [
                {"matcher": matcher, "hooks": [{"command": _script(command, candidate.base, read)}]}
                for matcher, command in handlers
            ]
        elif handlers:
            warnings.append(f"The hub has no hook point for {event!r}, so those hooks were not imported.")
    return kept, warnings


def outline_file(path: str, kept: JsonObject) -> File:
    return File(path, to_toml(kept) if path.endswith(".toml") else jsontext.encode(kept))


def draft_items(candidate: Candidate, kept: JsonObject, plugin: str, read: ReadFile) -> Iterator[Item]:
    for name, server in kept.get("mcpServers", {}).items():
        fields = {
            "transport": {"stdio": "stdio", "http": "streamable-http"}.get(server["type"], ""),
            "provides": {"tools": [], "resources": [], "prompts": []},
            "reads": [],
            "writes": [],
            "credentials": list(server["env"]),
            "credentialMode": "",
        }
        warning = (
            "Its command, address and secrets were not copied. To use it, add a provider with a profile."
        )
        yield make_item(Kind.PROVIDER, candidate, plugin, [name], fields, (), [warning])
    for event, groups in kept.get("hooks", {}).items():
        for order, (matcher, script) in enumerate(_handlers(groups), 1):
            file = read(join(candidate.base, script)) if script else None
            hook: JsonObject = {
                "event": candidate.adapter.hook_events[event],
                "order": order,
                "matcher": matcher,
                "handler": script,
                "language": _LANGUAGES.get(script.rpartition(".")[2], ""),
                "deterministic": True,
            }
            warning = (
                "Its script speaks the harness's hook protocol, and must be adapted to the hub's."
                if file
                else "It has no handler: only a local script without secrets or addresses is copied."
            )
            names, files = (
                [candidate.adapter.id, f"{event}-{order}"],
                [evolve(file, path=script)] if file else [],
            )
            yield make_item(Kind.HOOK, candidate, plugin, names, hook, files, [warning])


def _servers(path: str, config: JsonObject) -> JsonObject:
    """A plugin's .mcp.json may list its servers at the top level. The hub's own entry is no provider."""
    bare = config if path.endswith(".mcp.json") and "mcpServers" not in config else {}
    table = next(filter(None, (table_at(config, key) for key in _SERVER_TABLES)), bare)
    return {name: entry for name, entry in table.items() if isinstance(entry, dict) and name != SERVER}


def _server(entry: JsonObject) -> JsonObject:
    """Its transport, and the names of the variables and headers that it is given."""
    kind = entry.get("type")
    if kind not in ("stdio", "http", "sse", ""):
        kind = "stdio" if "command" in entry else "http" if {"url", "httpUrl"} & entry.keys() else ""
    names = [name for table in _SECRET_TABLES for name in table_at(entry, table) if _WORD.fullmatch(name)]
    if "bearer_token_env_var" in entry:
        names.append("Authorization")
    return {"type": kind, "env": dict.fromkeys(sorted(names), "")}


def _handlers(groups: Json) -> Iterator[tuple[str, str]]:
    for group in groups if isinstance(groups, list) else ():
        match group:
            case {"hooks": list(handlers)}:
                for handler in handlers:
                    command = handler.get("command") if isinstance(handler, dict) else ""
                    yield str(group.get("matcher") or ""), command if isinstance(command, str) else ""


def _script(command: str, base: str, read: ReadFile) -> str:
    """The script that a command runs, if it may be shared. Command lines hide secrets too well to copy."""
    for word in re.sub("[\"']", "", command).split():
        found = _SCRIPT.fullmatch(word)
        if found and (file := read(join(base, found[1]))):
            text = file.data.decode(errors="replace")
            return "" if find_credential(text, labelled=True) or find_addresses(text) else found[1]
    return ""
