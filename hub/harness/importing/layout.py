"""Which files form which item, told from paths alone, so that a folder and an upload agree."""

import re
from collections.abc import Collection, Iterable, Iterator

from attrs import Factory, define, frozen

from hub.harness.adapter import SHARED_SKILLS, SKILL_ENTRY, Adapter
from hub.harness.adapters import ADAPTERS, INSTRUCTION_FILES
from hub.harness.items import Kind
from hub.harness.paths import join, parents

MAX_LOOSE_SKILL_DEPTH = 3
PLUGIN_CONFIGS = ("hooks/hooks.json", ".mcp.json")

_LISTED_PLUGIN = re.compile(r"\w*plugins/[^/]+(?=/)")


@frozen
class Plugin:
    root: str
    adapter: Adapter

    @property
    def manifest(self) -> str:
        return join(self.root, self.adapter.plugin_manifest)


@define
class Candidate:
    """Files that look like an item. No `kind` means a config, which may hold hooks and providers."""

    kind: Kind | None
    adapter: Adapter
    base: str  # the folder that the item's own paths start from
    entry: str
    plugin: Plugin | None = None
    paths: list[str] = Factory(list)

    def relative(self, path: str) -> str:
        return path.removeprefix(f"{self.base}/") if self.base else path


def find_candidates(paths: Collection[str], harness: Adapter) -> list[Candidate]:
    """Group `paths`. What belongs to no one harness is taken to be for `harness`, whose items lead."""
    adapters = [harness, *(adapter for adapter in ADAPTERS.values() if adapter is not harness)]
    paths = sorted(paths)
    plugins = _find_plugins(paths, adapters)
    places = dict(_project_places(adapters))
    is_project = any(folder in places for path in paths if path[0] == "." for folder in parents(path))
    for plugin in plugins.values():
        places |= _plugin_places(plugin.root, plugin.adapter)
    if not is_project:  # a plugin's manifest is optional
        for root in {
            "",
            *(listed[0] for path in paths if (listed := _LISTED_PLUGIN.match(path))),
        } - plugins.keys():
            places |= _plugin_places(root, harness)

    skills = _find_skills(paths, places, plugins, harness, is_project)
    found = list(skills.values())
    for path in paths:
        folders = ["", *parents(path)]
        if skill := next((skills[folder] for folder in folders if folder in skills), None):
            skill.paths.append(path)
        elif single := _single_file(path, folders, places, _plugin_around(folders, plugins), adapters):
            single.paths.append(path)
            found.append(single)
    return sorted(found, key=lambda candidate: candidate.adapter is not harness)


def guess_harness(paths: Iterable[str]) -> Adapter:
    """The first harness that these paths hold a plugin for, or else the one that most of them point to."""
    votes, plugin_makers = dict.fromkeys(ADAPTERS, 0), set()
    for path in paths:
        for adapter in ADAPTERS.values():
            if adapter.plugin_manifest and path.endswith(adapter.plugin_manifest):
                plugin_makers.add(adapter.id)
            elif path.startswith((f"{adapter.folder}/", *adapter.signs)):
                votes[adapter.id] += 1
    return ADAPTERS[
        max(votes, key=lambda harness: float("inf") if harness in plugin_makers else votes[harness])
    ]


_Places = dict[str, tuple[Kind | None, Adapter]]


def _project_places(adapters: list[Adapter]) -> Iterator[tuple[str, tuple[Kind | None, Adapter]]]:
    yield SHARED_SKILLS, (Kind.SKILL, next(a for a in adapters if SHARED_SKILLS in a.skills.also_reads))
    for adapter in adapters:
        formats = {Kind.SKILL: adapter.skills, Kind.AGENT: adapter.agents, Kind.COMMAND: adapter.commands}
        for kind, form in formats.items():
            for folder in form.folders if form else ():
                yield folder, (kind, adapter)
        for config in adapter.configs:
            yield config, (None, adapter)
        if adapter.rules:
            yield adapter.rules, (Kind.INSTRUCTION, adapter)


def _plugin_places(root: str, adapter: Adapter) -> _Places:
    places: _Places = {join(root, config): (None, adapter) for config in PLUGIN_CONFIGS}
    if adapter.agents:
        places[join(root, "agents")] = Kind.AGENT, adapter
    if adapter.commands:
        places[join(root, "commands")] = Kind.COMMAND, adapter
    return places


def _find_plugins(paths: list[str], adapters: list[Adapter]) -> dict[str, Plugin]:
    plugins: dict[str, Plugin] = {}
    for adapter in adapters:
        manifest = adapter.plugin_manifest
        for path in paths if manifest else ():
            if path == manifest or path.endswith(f"/{manifest}"):
                root = path.removesuffix(manifest).rstrip("/")
                if not _is_hidden(root):
                    plugins.setdefault(root, Plugin(root, adapter))
    return plugins


def _find_skills(
    paths: list[str], places: _Places, plugins: dict[str, Plugin], harness: Adapter, is_project: bool
) -> dict[str, Candidate]:
    """Outermost first: a SKILL.md inside a skill is one of that skill's files."""
    skills: dict[str, Candidate] = {}
    entries = [path for path in paths if path.rpartition("/")[2].lower() == SKILL_ENTRY.lower()]
    for entry in sorted(entries, key=lambda path: path.count("/")):
        folders = ["", *parents(entry)]
        if any(folder in skills for folder in folders):
            continue
        base, plugin = folders[-1], _plugin_around(folders, plugins)
        kind, adapter = next((places[folder] for folder in folders if folder in places), (None, harness))
        if kind is Kind.SKILL:
            skills[base] = Candidate(kind, adapter, base, entry)
        elif plugin and entry.startswith(join(plugin.root, "skills/")):
            skills[base] = Candidate(Kind.SKILL, plugin.adapter, base, entry, plugin)
        elif not base or entry.startswith("skills/") or (not is_project and _is_loose_skill(base, plugin)):
            skills[base] = Candidate(Kind.SKILL, harness, base, entry)
    return skills


def _is_loose_skill(folder: str, plugin: Plugin | None) -> bool:
    if plugin:
        return folder == plugin.root
    parts = folder.split("/")
    return not _is_hidden(folder) and (len(parts) <= MAX_LOOSE_SKILL_DEPTH or parts[-2] == "skills")


def _single_file(
    path: str, folders: list[str], places: _Places, plugin: Plugin | None, adapters: list[Adapter]
) -> Candidate | None:
    name = path.rpartition("/")[2]
    if plugin and path == plugin.manifest:
        return Candidate(None, plugin.adapter, plugin.root, path, plugin)
    if path in places and places[path][0] is None:
        return Candidate(None, places[path][1], plugin.root if plugin else "", path, plugin)
    if name in INSTRUCTION_FILES:
        at_home = any(folders[-1] == adapter.folder for adapter in adapters)
        if (_is_hidden(path) and not at_home) or (plugin and plugin.root):
            return None
        reader = next(adapter for adapter in adapters if adapter.instructions[0] == name)
        return Candidate(Kind.INSTRUCTION, reader, folders[-1] if at_home else "", path, plugin)
    base = next((folder for folder in folders if folder in places), None)
    if base is None or name.lower() == "readme.md":
        return None
    kind, adapter = places[base]
    form = adapter.agents if kind is Kind.AGENT else adapter.commands if kind is Kind.COMMAND else None
    if kind in (Kind.SKILL, None) or not name.endswith(form.suffix if form else ".md"):
        return None
    if kind is Kind.INSTRUCTION:
        return Candidate(kind, adapter, "", path)
    return Candidate(kind, adapter, base, path, None if _is_hidden(base) else plugin)


def _plugin_around(folders: list[str], plugins: dict[str, Plugin]) -> Plugin | None:
    return next((plugins[folder] for folder in reversed(folders) if folder in plugins), None)


def _is_hidden(path: str) -> bool:
    return "/." in f"/{path}"
