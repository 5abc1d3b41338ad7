"""An item in one harness's layout, before anyone has decided whether its losses are acceptable."""

from attrs import Factory, frozen

from hub.harness.adapter import Adapter
from hub.harness.items import File, Item


@frozen
class Projection:
    files: list[File]  # the entry comes first; none, if the harness has no such kind of item
    warnings: list[str] = Factory(list)
    lost: list[str] = Factory(list)  # restrictions that would no longer hold


def flat_name(item: Item) -> str:
    """Its full name, for a harness or a kind that has no namespaces."""
    return item.name.replace(":", "-")


def shadowed(item: Item, target: Adapter) -> str:
    name = item.manifest["name"]
    return f"Its bytes are kept, so {target.title} still calls it {name} and loads only one of that name."
