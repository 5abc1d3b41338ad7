"""Installing, updating, removing and checking approved revisions in a project or a home folder."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from attrs import Factory, asdict, define, evolve

from hub.harness.adapters import ADAPTERS, adapter_for
from hub.harness.folder import Folder, locked
from hub.harness.formats.blocks import block_digest, read_blocks
from hub.harness.formats.lockfile import LOCK_FILE, Installed, Stamp, read_lock, render_lock, skill_folder
from hub.harness.installing.changes import Changes
from hub.harness.installing.placement import Placement, needing_qualified_names, place
from hub.harness.items import File, Problem, Revision, invalid
from store.errors import HubError
from store.jsontext import JsonObject

# The lock as it will be, written before any other change, so that a run after a crash knows its own files.
JOURNAL = ".hub-lock.pending.json"


@define
class Report:
    """Assets by name. One in `clashes` was left exactly as it was; the others went ahead."""

    installed: list[str] = Factory(list)
    updated: list[str] = Factory(list)
    unchanged: list[str] = Factory(list)
    removed: list[str] = Factory(list)
    clashes: list[str] = Factory(list)
    warnings: list[str] = Factory(list)

    def to_json(self) -> JsonObject:
        return asdict(self)


def install(
    path: Path,
    revisions: Sequence[Revision],
    targets: Collection[str] = (),
    *,
    remove: Collection[str] = (),
    user: bool = False,
    pin: bool | None = None,
    allow_loss: bool = False,
    force: bool = False,
) -> Report:
    """Bring `revisions` into the folder at `path`, and take out the assets whose ids are in `remove`.

    An asset keeps the targets that it had and gains `targets`. A pinned one moves to another revision only
    when `pin` is given. `force` discards edits to installed files; nothing overwrites a hand-written one.
    """
    targets = [adapter_for(target).id for target in targets]
    with locked(path) as folder:
        before, interrupted = read_lock(path), read_lock(path, JOURNAL)
        run = _Run(Changes(folder, force), before, interrupted, before | interrupted)
        run.changes.note_owners(run.lock)
        for asset_id in run.lock.keys() & set(remove):
            run.remove(asset_id)
        qualified = needing_qualified_names(revisions, run.lock)
        for revision in revisions:
            item = revision.item
            fresh = Installed(
                item.kind, item.name, revision.number, "", (), qualified=revision.asset_id in qualified
            )
            current = run.lock.get(revision.asset_id, fresh)
            if current.pinned and pin is None and current.revision != revision.number:
                run.report.unchanged.append(item.name)
                run.report.warnings.append(f"{item.name}: It is pinned to revision {current.revision}.")
                continue
            wanted = evolve(
                current,
                revision=revision.number,
                sha256=item.digest,
                targets=tuple(sorted({*current.targets, *targets})),
                pinned=current.pinned if pin is None else pin,
                lossy=current.lossy or allow_loss,
            )
            run.bring(revision, wanted, user)
        run.report.warnings += _newly_shadowed(run.changes)
        run.commit()
    return run.report


def uninstall(path: Path, asset_ids: Collection[str], *, force: bool = False) -> Report:
    return install(path, (), remove=asset_ids, force=force)


def check(path: Path) -> list[Problem]:
    """Every way in which the folder differs from its lock file."""
    if not path.is_dir():
        raise invalid(f"{path} is not a folder.")
    folder, drift = Folder(os.path.realpath(path)), []
    if (path / JOURNAL).exists():
        drift.append(Problem(JOURNAL, "An install was interrupted. Run it again."))
    for asset_id, installed in read_lock(path).items():
        for name in (*installed.files, *installed.blocks):
            try:
                difference = _difference(folder.read(name), asset_id, installed)
            except HubError as error:
                difference = error.message
            if difference:
                drift.append(Problem(name, f"{difference} It belongs to {installed.name}."))
        for skill in filter(None, dict.fromkeys(map(skill_folder, installed.files))):
            added = sorted(name for name in folder.files_in(skill) if name not in installed.files)
            drift += [Problem(name, f"It is no part of {installed.name}. Move it away.") for name in added]
    return drift


@define
class _Run:
    changes: Changes
    before: dict[str, Installed]
    interrupted: dict[str, Installed]
    lock: dict[str, Installed]
    report: Report = Factory(Report)

    def bring(self, revision: Revision, wanted: Installed, user: bool) -> None:
        if not wanted.targets:
            raise invalid(f"Name a harness to install {wanted.name} for: {', '.join(ADAPTERS)}.")
        placement, previous = place(revision, wanted, user=user), self.lock.get(revision.asset_id)
        if installed := self._replace(revision.asset_id, wanted, placement):
            self.lock[revision.asset_id] = installed
            self.report.warnings += [
                f"{wanted.name}: {warning}" for warning in dict.fromkeys(placement.warnings)
            ]
            if installed == previous and revision.asset_id not in self.changes.touched:
                self.report.unchanged.append(wanted.name)
            elif previous:
                self.report.updated.append(wanted.name)
            elif placement.copies or placement.blocks:
                self.report.installed.append(wanted.name)
            else:
                del self.lock[revision.asset_id]

    def remove(self, asset_id: str) -> None:
        if self._replace(asset_id, self.lock[asset_id], Placement()):
            self.report.removed.append(self.lock.pop(asset_id).name)

    def commit(self) -> None:
        files = self.changes.result()
        if files or self.lock != self.before or self.interrupted:
            record = File(LOCK_FILE, render_lock(self.lock))
            locking = {LOCK_FILE: record if self.lock else None}
            self.changes.folder.apply({JOURNAL: record}, files, locking, {JOURNAL: None})

    def _replace(self, asset_id: str, wanted: Installed, placement: Placement) -> Installed | None:
        past = [lock[asset_id] for lock in (self.before, self.interrupted) if asset_id in lock]
        try:
            return self.changes.replace(asset_id, past, wanted, placement)
        except HubError as error:
            self.report.clashes.append(f"{wanted.name}: {error.message}")
            return None


def _difference(file: File | None, asset_id: str, installed: Installed) -> str:
    if file is None:
        return "It is missing."
    if file.path in installed.blocks:
        text = read_blocks(file.data).get(asset_id)
        if text is None:
            return "A block is missing."
        return "A block was edited." if block_digest(text) != installed.blocks[file.path] else ""
    stamp = installed.files[file.path]
    if file.sha256 != stamp.sha256:
        return "It was edited."
    return "Its mode was changed." if Stamp.of(file) != stamp else ""


def _newly_shadowed(changes: Changes) -> Iterator[str]:
    """Some harnesses read only the first instruction file that exists, so a new one hides the next."""
    for adapter in ADAPTERS.values():
        first, *fallbacks = adapter.instructions
        if first in changes.blocks and changes.folder.read(first) is None:
            for name in fallbacks:
                if changes.folder.is_file(name):
                    yield f"{adapter.title} reads the new {first} instead of {name}. Move what it needs."
