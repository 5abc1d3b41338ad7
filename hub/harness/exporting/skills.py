"""A skill's folder as another harness needs it."""

import re

from attrs import evolve

from hub.harness.adapter import SHARED_SKILLS, SKILL_ENTRY, Adapter
from hub.harness.adapters import ADAPTERS
from hub.harness.exporting.projection import Projection, flat_name, shadowed
from hub.harness.exporting.rewrite import Rewrite
from hub.harness.formats.documents import Document, read_markdown
from hub.harness.formats.header import Flaw
from hub.harness.formats.templates import declared_arguments, differences
from hub.harness.items import File, Item

HIDDEN = "disable-model-invocation"
HIDING_POLICY = b"policy:\n  allow_implicit_invocation: false\n"

_HIDES = re.compile(rb"(?im)^[^#\n]*allow_implicit_invocation\W{1,9}false\b")


def project_skill(item: Item, source: Adapter, target: Adapter, qualified: bool) -> Projection:
    """A rewritten skill goes to the target's own folder, so the shared one only ever holds stored bytes."""
    document = read_markdown(item.entry.data)
    name = flat_name(item) if qualified else item.manifest["name"]
    adapted = _adapt(item, document, name, source, target)
    if source is not target:
        adapted.warnings.extend(_expansion_warnings(document.body, source, target))
    root = target.skills.folders[0]
    if target.skills.prefers_shared and all(
        _is_unchanged(item, _adapt(item, document, name, source, other)) for other in ADAPTERS.values()
    ):
        root = SHARED_SKILLS
    folder = item.manifest["folder"] if source is target and not qualified else name
    return evolve(
        adapted, files=[evolve(file, path=f"{root}/{folder}/{file.path}") for file in adapted.files]
    )


def _is_unchanged(item: Item, adapted: Projection) -> bool:
    return (
        not adapted.lost
        and len(adapted.files) == len(item.files)
        and adapted.files[0].data == item.entry.data
    )


def _adapt(item: Item, document: Document, name: str, source: Adapter, target: Adapter) -> Projection:
    entry, form = evolve(item.entry, path=SKILL_ENTRY), target.skills
    others = [file for file in item.files if file.path != item.manifest["entry"]]
    renamed = name != item.manifest["name"] and not form.listed_by_folder
    if source is target:
        return Projection([entry, *others], [shadowed(item, target)] if renamed else [])

    rewrite = Rewrite(document, source.skills, form, target)
    given = document.text("name")
    if renamed or given or Flaw.NO_NAME.name in form.drops:
        rewrite.require("name", name if renamed else given or name)
    rewrite.require("description", item.manifest["description"])
    rewrite.keep_keys(("name", "description", HIDDEN))
    if _is_hidden(document, others, source) and not _is_hidden(document, others, target):
        if form.knows(HIDDEN):
            rewrite.put[HIDDEN] = True
        elif form.policy_file and all(file.path != form.policy_file for file in others):
            others.append(File(form.policy_file, HIDING_POLICY))
        else:
            rewrite.lost.append("that only a person may invoke it")
    rewrite.guard_shell()
    data = rewrite.render(entry.data, [flaw.name for flaw in Flaw if flaw.name not in form.drops])
    return Projection([evolve(entry, data=data), *others], rewrite.warnings, rewrite.lost)


def _expansion_warnings(body: str, source: Adapter, target: Adapter) -> list[str]:
    syntax = source.skills.syntax
    warnings = differences(body, syntax, target.skills.syntax, target.title)
    if syntax.all_arguments and "$" in body and (used := declared_arguments(body, syntax, [])):
        warnings.append(f"{target.title} may not fill in {used[0]['placeholder']} as {source.title} does.")
    return warnings


def _is_hidden(document: Document, files: list[File], reader: Adapter) -> bool:
    """Whether `reader` would keep the model from picking the skill by itself."""
    policies = (file.data for file in files if file.path == reader.skills.policy_file)
    return any(map(_HIDES.search, policies)) or (reader.skills.knows(HIDDEN) and document.flag(HIDDEN))
