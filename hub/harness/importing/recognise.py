"""From a set of files to the items in it. A client runs this over a folder, and the server over an upload."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection

from attrs import Factory, define, evolve, frozen

from hub.harness.adapter import Adapter
from hub.harness.adapters import INSTRUCTION_FILES, adapter_for
from hub.harness.formats.blocks import hand_written
from hub.harness.importing import manifests
from hub.harness.importing.configs import draft_items, outline, outline_file
from hub.harness.importing.layout import Candidate, Plugin, find_candidates
from hub.harness.importing.sensitive import refuse_secret_file
from hub.harness.items import File, Item, Kind, Problem, decode_files, invalid
from hub.harness.paths import check_paths, join, parents
from store.errors import Code, HubError
from store.jsontext import Json, JsonObject

_BUILDERS = {
    Kind.SKILL: manifests.skill_item,
    Kind.AGENT: manifests.agent_item,
    Kind.COMMAND: manifests.command_item,
    Kind.INSTRUCTION: manifests.instruction_item,
}
_SAYS_NOTHING = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:@?(?:\./)?(?:%s)\s*)?" % "|".join(map(re.escape, INSTRUCTION_FILES)).encode()
)
_NOT_AT_WORK = re.compile(r"^\.|(^|/)(readme|licen[cs]e|changelog)[^/]*$", re.IGNORECASE)


@frozen
class Limits:
    files: int = 10_000
    size: int = 64 * 1024 * 1024

    def check(self, files: int, size: int) -> None:
        if files > self.files or size > self.size:
            limit = f"{self.files:,} files and {self.size / 2**20:g} MiB"
            raise HubError(Code.BODY_TOO_LARGE, f"One import takes at most {limit}. Import it in parts.")


DEFAULT_LIMITS = Limits()


@frozen
class Batch:
    """The items that were recognised, and exactly the files that a server needs to recognise them again."""

    harness: str
    items: tuple[Item, ...]
    files: tuple[File, ...]
    problems: tuple[Problem, ...]
    notices: tuple[str, ...]

    @property
    def warnings(self) -> list[str]:
        own = [f"{item.kind.noun} {item.name}: {warning}" for item in self.items for warning in item.warnings]
        return [*self.notices, *own]

    def request(self) -> JsonObject:
        """The body of `POST /v1/harness/import`."""
        return {"harness": self.harness, "files": [file.to_json() for file in self.files]}

    def plan(self) -> JsonObject:
        """What an import would do."""
        items = [
            {
                "kind": item.kind,
                "name": item.name,
                "sourceHarness": item.manifest["sourceHarness"],
                "draft": item.draft,
                "files": len(item.files),
                "bytes": sum(len(file.data) for file in item.files),
            }
            for item in self.items
        ]
        problems = [{"path": problem.path, "message": problem.message} for problem in self.problems]
        return {"harness": self.harness, "items": items, "problems": problems, "warnings": self.warnings}


def receive(harness: str, entries: Json, *, scope: str = "", limits: Limits = DEFAULT_LIMITS) -> Batch:
    """Recognise an upload's `files`. One problem refuses it whole, because it is one transaction."""
    adapter = adapter_for(harness)
    if not isinstance(entries, list):
        raise invalid("`files` must be a list.")
    limits.check(len(entries), 0)
    files = {file.path: file for file in decode_files(entries)}
    limits.check(len(files), sum(len(file.data) for file in files.values()))
    batch = recognise(adapter, files, files.__getitem__, scope)
    if batch.problems:
        details = batch.plan()["problems"]
        raise invalid(" ".join(map(str, batch.problems[:5]))).with_details(problems=details)
    unused = sorted(files.keys() - {file.path for file in batch.files})
    for path in unused:
        refuse_secret_file(files[path])
    if not batch.items:
        raise invalid("These files hold no skill, agent, command, instruction, hook or MCP server.")
    ignored = [f"{path}: It adds nothing to any item, and was not stored." for path in unused]
    return evolve(batch, notices=(*batch.notices, *ignored))


def recognise(
    harness: Adapter, paths: Collection[str], read: Callable[[str], File], scope: str = ""
) -> Batch:
    """`read` is asked only for files that belong to an item, and refuses one by raising HubError."""
    reader = _Reader(paths, read, scope)
    candidates = find_candidates(paths, harness)
    # A plugin's manifest names its members, so it is read before them.
    for candidate in sorted(candidates, key=lambda candidate: not _is_manifest(candidate)):
        try:
            reader.take(candidate)
        except HubError as error:
            if error.code is Code.BODY_TOO_LARGE:
                raise
            reader.problems.append(Problem(candidate.entry, error.message))
    reader.bundle_plugins()
    reader.report_leftovers(candidates)
    items = _report_shared_names(list(reader.items.values()))
    return Batch(
        harness.id, items, tuple(reader.files.values()), tuple(reader.problems), tuple(reader.notices)
    )


@define
class _Bundle:
    candidate: Candidate
    name: str
    outline: JsonObject
    members: list[Item] = Factory(list)


@define
class _Reader:
    paths: Collection[str]
    read: Callable[[str], File]
    scope: str
    items: dict[tuple[Kind, str], Item] = Factory(dict)
    origins: dict[tuple[Kind, str], str] = Factory(dict)
    instructions: set[tuple[str, bytes]] = Factory(set)
    bundles: dict[str, _Bundle] = Factory(dict)
    files: dict[str, File] = Factory(dict)
    problems: list[Problem] = Factory(list)
    notices: list[str] = Factory(list)

    def take(self, candidate: Candidate) -> None:
        check_paths(candidate.paths)
        files = [self._checked(path) for path in candidate.paths]
        if candidate.kind is None:
            self._take_config(candidate, files[0])
            return
        if candidate.kind is Kind.INSTRUCTION:
            files = [evolve(files[0], data=hand_written(files[0].data))]
            said = candidate.relative(candidate.entry).rpartition("/")[0], files[0].data
            if said in self.instructions or _SAYS_NOTHING.fullmatch(files[0].data):
                return
            self.instructions.add(said)
        own = [evolve(file, path=candidate.relative(file.path)) for file in files]
        item = _BUILDERS[candidate.kind](candidate, own, self._plugin_name(candidate.plugin))
        if "scope" in item.manifest:
            item = evolve(item, manifest=item.manifest | {"scope": self.scope})
        if self._add(item, candidate):
            self.files |= {file.path: file for file in files}

    def bundle_plugins(self) -> None:
        for bundle in self.bundles.values():
            members = [item for item in bundle.members if not item.draft]
            if bundle.members:
                self.files[bundle.candidate.entry] = outline_file(bundle.candidate.entry, bundle.outline)
            if members:
                fields = {key: bundle.outline.get(key, "") for key in ("description", "version")} | {
                    "items": [
                        {"kind": item.kind, "name": item.name, "digest": item.digest} for item in members
                    ]
                }
                item = manifests.make_item(Kind.BUNDLE, bundle.candidate, "", [bundle.name], fields)
                self.items[item.kind, item.name.casefold()] = item

    def report_leftovers(self, candidates: list[Candidate]) -> None:
        """A plugin is installed as its items, so whatever else they rely on in its folder will be missing."""
        taken = {path for candidate in candidates for path in candidate.paths} | self.files.keys()
        left = defaultdict(list)
        for path in sorted(set(self.paths) - taken):
            root = next((folder for folder in reversed(["", *parents(path)]) if folder in self.bundles), None)
            if root is not None and not _NOT_AT_WORK.search(own := path.removeprefix(root).lstrip("/")):
                left[self.bundles[root].name].append(own if own.isprintable() else repr(own))
        for plugin, paths in left.items():
            more = f" and {len(paths) - 5:,} more" if len(paths) > 5 else ""
            self.notices.append(
                f"plugin {plugin}: These files belong to none of its items, and were not imported: "
                f"{', '.join(paths[:5])}{more}. Move what a skill needs into that skill's folder."
            )

    def _take_config(self, candidate: Candidate, file: File) -> None:
        kept, warnings = outline(candidate, file, self._optional)
        if _is_manifest(candidate):
            name = manifests.slug(kept.get("name") or candidate.base.rpartition("/")[2])
            first = self.origins.setdefault((Kind.BUNDLE, name.casefold()), candidate.entry)
            if first != candidate.entry:
                raise invalid(
                    f"The plugin at {first} is also called {name}. Rename one, or import one at a time."
                )
            self.bundles[candidate.base] = _Bundle(candidate, name, kept)
        self.notices += [f"{file.path}: {warning}" for warning in warnings]
        drafts = list(draft_items(candidate, kept, self._plugin_name(candidate.plugin), self._optional))
        for item in drafts:
            # Each harness's config names the same servers, and a draft holds too little to be worth a clash.
            if (item.kind, item.name.casefold()) not in self.items:
                self._add(item, candidate)
                self.files[file.path] = self.files.get(file.path) or outline_file(file.path, kept)
                scripts = (evolve(own, path=join(candidate.base, own.path)) for own in item.files)
                self.files |= {script.path: script for script in scripts}

    def _add(self, item: Item, candidate: Candidate) -> bool:
        """Keep an item, unless it is a copy of one that is already kept."""
        key = item.kind, item.name.casefold()
        if key in self.items:
            if self.items[key].files == item.files:
                return False
            raise invalid(
                f"A different {item.kind.noun} called {item.name} is at {self.origins[key]}. Rename one."
            )
        self.items[key], self.origins[key] = item, candidate.entry
        if candidate.plugin:
            self.bundles[candidate.plugin.root].members.append(item)
        return True

    def _plugin_name(self, plugin: Plugin | None) -> str:
        if plugin and plugin.root not in self.bundles:
            raise invalid(f"Its plugin's manifest {plugin.manifest} was refused.")
        return self.bundles[plugin.root].name if plugin else ""

    def _checked(self, path: str) -> File:
        file = self.read(path)
        refuse_secret_file(file)
        return file

    def _optional(self, path: str) -> File | None:
        return self._checked(path) if path in self.paths else None


def _is_manifest(candidate: Candidate) -> bool:
    return candidate.plugin is not None and candidate.entry == candidate.plugin.manifest


def _report_shared_names(items: list[Item]) -> tuple[Item, ...]:
    """Plugins may reuse a name. The assets stay apart, but a harness has one list of names."""
    sharing: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    groups = [sharing[item.kind, *item.manifest["namespace"], item.manifest["name"]] for item in items]
    for item, group in zip(items, groups, strict=True):
        group.append(item.name)
    for index, (item, group) in enumerate(zip(items, groups, strict=True)):
        if len(group) > 1 and item.kind.installable:
            others = ", ".join(name for name in group[:5] if name != item.name)
            warning = f"Its name clashes with {others}; their plugins' names keep them apart."
            items[index] = evolve(item, warnings=(*item.warnings, warning))
    return tuple(items)
