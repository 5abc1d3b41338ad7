"""Which of the registry's assets a command means. An asset is a row of `GET /v1/harness/assets`."""

from collections.abc import Iterator, Mapping, Sequence

from hub.harness.formats.lockfile import Installed
from hub.harness.items import Kind, Problem, invalid
from store.errors import Code, HubError, not_found
from store.jsontext import JsonObject

Assets = Sequence[JsonObject]

_INSTALLABLE = frozenset(kind for kind in Kind if kind.installable)


def matching(assets: Assets, name: str) -> list[JsonObject]:
    """By id or full name, or else by the name without its plugin. A name can be that of several kinds."""
    wanted = name.casefold()
    found = [asset for asset in assets if wanted in (asset["id"], asset["name"].casefold())] or [
        asset for asset in assets if asset["name"].casefold().endswith(f":{wanted}")
    ]
    if not found:
        raise not_found(f"asset {name!r}")
    if len({(asset.get("scope"), asset["name"]) for asset in found}) > 1:
        raise ambiguous(name, found)
    return found


def ambiguous(name: str, found: Assets) -> HubError:
    choices = "; ".join(f"{asset['kind']} {asset['name']} ({asset['id']})" for asset in found[:5])
    return invalid(f"{name!r} could mean: {choices}. Give the full name, the scope or the id.")


def installable(assets: Assets) -> list[JsonObject]:
    return [asset for asset in assets if asset["kind"] in _INSTALLABLE and asset["state"] == "running"]


def named(assets: Assets, name: str) -> list[JsonObject]:
    """What to install for a name. A bundle stands for those of its items that are running."""
    found = matching(assets, name)
    if all(asset["kind"] in (Kind.HOOK, Kind.PROVIDER) for asset in found):
        raise HubError(Code.NO_HARNESS_PROJECTION, f"{name} has no files in a harness.")
    members = {
        (asset["scope"], item["kind"], item["name"])
        for asset in found
        if asset["state"] == "running"
        for item in asset.get("items", [])
    }
    bundled = [asset for asset in assets if (asset["scope"], asset["kind"], asset["name"]) in members]
    if chosen := installable([*found, *bundled]):
        return chosen
    message = f"{name} is {found[0]['state']}, with nothing approved to install. Ask an administrator."
    raise HubError(Code.SOURCE_NOT_APPROVED, message)


def behind(assets: Assets, lock: Mapping[str, Installed]) -> Iterator[Problem]:
    """How a lock file differs from what the registry has approved."""
    known = {asset["id"]: asset for asset in assets}
    for asset_id, installed in sorted(lock.items(), key=lambda entry: entry[1].name):
        asset = known.get(asset_id)
        if asset is None:
            yield Problem(installed.name, "This hub has no such asset that you can see.")
        elif asset["state"] != "running":
            yield Problem(installed.name, f"It is {asset['state']}.")
        elif not installed.pinned and asset["sha256"] != installed.sha256:
            yield Problem(installed.name, f"Revision {asset['revision']} is approved, and is not installed.")
