"""Where one revision goes in a folder that several harnesses use."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from attrs import Factory, define, evolve

from hub.harness.adapter import Adapter
from hub.harness.adapters import ADAPTERS
from hub.harness.exporting.export import export
from hub.harness.formats.lockfile import Installed, is_instruction_file
from hub.harness.items import File, Item, Kind, Revision


@define
class Placement:
    copies: list[list[File]] = Factory(list)  # each is whole files, with its entry first
    blocks: dict[str, bytes] = Factory(dict)
    warnings: list[str] = Factory(list)


def place(revision: Revision, wanted: Installed, *, user: bool) -> Placement:
    """A harness that already reads an identical copy of a skill in another's folder gets none of its own."""
    placement, item = Placement(), revision.item
    skill_copies: dict[str, list[bytes]] = {}
    for target in (adapter for adapter in ADAPTERS.values() if adapter.id in wanted.targets):
        exported = export(revision, target.id, allow_loss=wanted.lossy, qualified=wanted.qualified)
        placement.warnings += exported.warnings
        if not exported.files:
            continue
        if user and item.kind is Kind.INSTRUCTION and item.manifest["folder"]:
            placement.warnings.append("Left out, because it applies to one folder of a project.")
            continue
        if item.kind is Kind.SKILL:
            content = [file.data for file in exported.files]
            if any(skill_copies.get(root) == content for root in target.skills.also_reads):
                continue
            skill_copies[exported.files[0].path.rsplit("/", 2)[0]] = content
        files = [_for_user(file, target) if user else file for file in exported.files]
        if item.kind is Kind.INSTRUCTION and is_instruction_file(files[0].path):
            placement.blocks[files[0].path] = files[0].data
        else:
            placement.copies.append(files)
    return placement


def needing_qualified_names(revisions: Iterable[Revision], lock: Mapping[str, Installed]) -> Collection[str]:
    """The new skills and agents of plugins whose own name another asset has, or also asks for."""
    holders: defaultdict[tuple[Kind, str], set[str]] = defaultdict(set)
    new: dict[str, Item] = {
        revision.asset_id: revision.item for revision in revisions if revision.asset_id not in lock
    }
    assets: dict[str, Installed | Item] = {**lock, **new}
    for asset_id, asset in assets.items():
        holders[_own_name(asset)].add(asset_id)
    return {
        asset_id
        for asset_id, item in new.items()
        if item.kind in (Kind.SKILL, Kind.AGENT)
        and item.manifest["plugin"]
        and len(holders[_own_name(item)]) > 1
    }


def _own_name(asset: Installed | Item) -> tuple[Kind, str]:
    return asset.kind, asset.name.rpartition(":")[2].casefold()


def _for_user(file: File, target: Adapter) -> File:
    return evolve(file, path=target.user_path(file.path))
