"""An approved revision as the files of one harness.

The source harness gets the stored bytes. For another, the entry is rewritten only where that harness needs
it and only by exact equivalents. Each loss is a warning, and a lost restriction leaves the item out.
"""

import re
from typing import NotRequired, TypedDict

from attrs import evolve, frozen

from hub.harness.adapter import SKILL_ENTRY, Adapter, Format
from hub.harness.adapters import adapter_for
from hub.harness.exporting.projection import Projection, flat_name, shadowed
from hub.harness.exporting.rewrite import Rewrite
from hub.harness.exporting.skills import HIDDEN, HIDING_POLICY, project_skill
from hub.harness.formats.documents import read_markdown
from hub.harness.formats.entries import read_entry
from hub.harness.formats.templates import translate
from hub.harness.items import File, FileContent, Item, Kind, Revision
from hub.harness.paths import check_paths, join
from store.errors import Code, HubError


class Provenance(TypedDict):
    assetId: str
    revision: int
    kind: str
    name: str
    sourceHarness: str
    target: str
    sourceSha256: str
    exportedSha256: str | None
    rewritten: bool
    sha256: NotRequired[str]  # of the revision, which the hub adds


class ExportView(TypedDict):
    files: list[FileContent]
    warnings: list[str]
    provenance: Provenance


@frozen
class Export:
    """Paths are relative to a project, and the entry comes first. No files means that it was left out."""

    files: tuple[File, ...]
    warnings: tuple[str, ...]
    provenance: Provenance

    def to_json(self) -> ExportView:
        files = [file.to_json() for file in self.files]
        return {"files": files, "warnings": list(self.warnings), "provenance": self.provenance}


def export(revision: Revision, harness: str, *, allow_loss: bool = False, qualified: bool = False) -> Export:
    """`qualified` puts the plugin's name into a skill's or agent's own, for when that one is taken."""
    item, target = revision.item, adapter_for(harness)
    if not item.kind.installable:
        advice = "Install its items." if item.kind is Kind.BUNDLE else "It works only inside the hub."
        raise HubError(Code.NO_HARNESS_PROJECTION, f"A {item.kind.noun} has no files in a harness. {advice}")
    source = adapter_for(item.manifest["sourceHarness"])
    projection = _PROJECTORS[item.kind](item, source, target, qualified)
    files, warnings = projection.files, projection.warnings
    if projection.lost:
        loss = f"{target.title} cannot honour {', or '.join(projection.lost)}"
        if allow_loss:
            warnings = [f"{loss}.", *warnings]
        else:
            files, warnings = [], [f"Left out, because {loss}. Allow the loss to install it anyway."]
    check_paths([file.path for file in files])
    provenance: Provenance = {
        "assetId": revision.asset_id,
        "revision": revision.number,
        "kind": item.kind,
        "name": item.name,
        "sourceHarness": source.id,
        "target": target.id,
        "sourceSha256": item.entry.sha256,
        "exportedSha256": files[0].sha256 if files else None,
        "rewritten": bool(files) and (files[0].data != item.entry.data or len(files) != len(item.files)),
    }
    return Export(tuple(files), tuple(warnings), provenance)


def _project_agent(item: Item, source: Adapter, target: Adapter, qualified: bool) -> Projection:
    form, origin, entry = target.agents, source.agents, item.entry
    if form is None or origin is None:
        return Projection([], [f"Left out, because {target.title} has no subagents."])
    if source is target:
        path = flat_name(item) + form.suffix if qualified else entry.path
        warnings = [shadowed(item, target)] if qualified and not form.named_by_file else []
        return Projection([evolve(entry, path=join(form.folders[0], path))], warnings)

    own = flat_name(item) if qualified else "-".join([*item.manifest["namespace"], item.manifest["name"]])
    name = re.sub(r"[^a-z0-9_-]+", "-", own.lower()).strip("-") or own
    rewrite = Rewrite(read_entry(entry, origin), origin, form, target)
    if name != item.manifest["name"]:
        rewrite.warnings.append(f"In {target.title} it is called {name}.")
    if not form.named_by_file or "name" in rewrite.original.fields:
        rewrite.require("name", name)
    for key, value in {"description": item.manifest["description"], **form.fixed}.items():
        rewrite.require(key, value)
    rewrite.settle_keys(("name", "description", "tools"))
    rewrite.carry_tools(origin, form)
    file = evolve(entry, path=join(form.folders[0], name + form.suffix), data=rewrite.render(entry.data))
    return Projection([file], rewrite.warnings, rewrite.lost)


def _project_command(item: Item, source: Adapter, target: Adapter, qualified: bool) -> Projection:
    """A plugin's command keeps the plugin as its namespace, as it does when the plugin itself is loaded."""
    origin, entry = source.commands, item.entry
    assert origin is not None
    form: Format = target.commands or target.skills
    if source is target:
        plugin = item.manifest["plugin"]
        return Projection([evolve(entry, path=join(form.folders[0], plugin, entry.path))])

    rewrite = Rewrite(read_entry(entry, origin), origin, form, target)
    # Elsewhere only a person can invoke a command, so hiding it from the model takes no key.
    rewrite.settle_keys(("description", HIDDEN))
    rewrite.drop |= {HIDDEN} if form.closed else set()
    rewrite.body, notes = translate(rewrite.body, origin.syntax, form.syntax, target.title)
    rewrite.guard_shell()
    if description := item.manifest["description"]:
        rewrite.require("description", description)
    nested = target.commands is not None and target.commands.nested
    name = item.name.replace(":", "/") if nested else flat_name(item)
    extras = []
    if target.commands:
        path = join(form.folders[0], name + form.suffix)
    else:
        path = join(form.folders[0], name, SKILL_ENTRY)
        extras.append(File(join(form.folders[0], name, target.skills.policy_file), HIDING_POLICY))
        rewrite.put |= {"name": name} | ({} if description else {"description": f"The {item.name} command."})
        notes.insert(0, f"{target.title} has no commands, so it is the skill {name}.")
    file = evolve(entry, path=path, data=rewrite.render(entry.data))
    return Projection([file, *extras], rewrite.warnings + notes, rewrite.lost)


def _project_instruction(item: Item, source: Adapter, target: Adapter, qualified: bool) -> Projection:
    entry, manifest, lost, warnings = item.entry, item.manifest, [], []
    if source.rules and manifest["fileName"].startswith(f"{source.rules}/"):
        if source is target:
            return Projection([entry])
        if (document := read_markdown(entry.data)).fields:
            entry = evolve(entry, data=document.body.encode())
        if manifest["applies"]:
            lost.append("that it applies only to some paths")
    if source.includes and not target.includes and re.search(rb"(?m)^@\S", entry.data):
        warnings.append(f"{target.title} does not read the files that its @ lines name.")
    return Projection([evolve(entry, path=join(manifest["folder"], target.instructions[0]))], warnings, lost)


_PROJECTORS = {
    Kind.SKILL: project_skill,
    Kind.AGENT: _project_agent,
    Kind.COMMAND: _project_command,
    Kind.INSTRUCTION: _project_instruction,
}
