"""Bringing a folder into line with the registry: what to fetch, for which harnesses, and what to remove."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from attrs import frozen

from hub.harness import adapters
from hub.harness.formats.lockfile import Installed, read_lock
from hub.harness.installing import selection
from hub.harness.installing.install import Report, install, uninstall
from hub.harness.installing.selection import Assets
from hub.harness.items import Revision, invalid
from store.jsontext import JsonObject

# Revision numbers by asset id, and the harnesses that they are for.
Fetch: TypeAlias = Callable[[Mapping[str, int], Sequence[str]], Iterable[JsonObject]]


@frozen(kw_only=True)
class Choice:
    """With neither `names` nor `everything`, it means what is installed."""

    names: Sequence[str] = ()
    everything: bool = False
    targets: Sequence[str] = ()
    user: bool = False
    revision: int | None = None
    pin: bool | None = None
    allow_loss: bool = False
    force: bool = False


def sync(folder: Path, assets: Assets, fetch: Fetch, choice: Choice) -> Report:
    lock = read_lock(folder)
    chosen = _chosen(assets, lock, choice)
    pin = True if choice.revision else choice.pin
    targets = [adapters.adapter_for(target).id for target in choice.targets]
    if not targets and (choice.names or choice.everything):
        targets = adapters.chosen(folder, user=choice.user)

    groups: defaultdict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    for asset in chosen:
        present = lock.get(asset["id"])
        number = present.revision if present and present.pinned and pin is not False else asset["revision"]
        receivers = tuple(sorted({*targets, *(present.targets if present else ())}))
        groups[receivers][asset["id"]] = choice.revision or number
    revisions = [Revision.from_json(one) for group, wanted in groups.items() for one in fetch(wanted, group)]

    disabled = [asset["id"] for asset in assets if asset["state"] == "disabled" and not choice.names]
    options = {"user": choice.user, "allow_loss": choice.allow_loss, "force": choice.force}
    report = install(folder, revisions, targets, remove=disabled, pin=pin, **options)
    if not choice.names:
        unknown = sorted(lock[asset_id].name for asset_id in lock.keys() - {asset["id"] for asset in assets})
        report.warnings += [
            f"{name}: You cannot see it in this hub, so it was left as it is." for name in unknown
        ]
    return report


def remove(folder: Path, names: Sequence[str], *, force: bool) -> Report:
    """With no names, everything. A plugin's name stands for all that came from it."""
    present = [{"id": key, "kind": one.kind, "name": one.name} for key, one in read_lock(folder).items()]
    chosen = [] if names else present
    for name in names:
        of_plugin = [asset for asset in present if asset["name"].startswith(f"{name}:")]
        exact = [asset for asset in present if asset["name"] == name]
        chosen += exact + of_plugin or selection.matching(present, name)
    return uninstall(folder, [asset["id"] for asset in chosen], force=force)


def _chosen(assets: Assets, lock: Mapping[str, Installed], choice: Choice) -> list[JsonObject]:
    if choice.names and choice.everything:
        raise invalid("Give either names or --all.")
    named = {asset["id"]: asset for name in choice.names for asset in selection.named(assets, name)}
    if choice.revision and len(named) != 1:
        raise invalid("--revision needs the name of exactly one asset.")
    return list(named.values()) or [
        asset for asset in selection.installable(assets) if choice.everything or asset["id"] in lock
    ]
