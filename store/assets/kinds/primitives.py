"""What is imported from harnesses. Its readers ask for the asset's state, so nothing is applied."""

from store.assets.kinds import Kind
from store.assets.records import Asset, Revision
from store.database import Transaction
from store.errors import Code, HubError
from store.registry import primitives


def _refuse(_tx: Transaction, asset: Asset, _revision: Revision) -> None:
    real = asset.kind.removesuffix("-draft")
    message = f"{asset.name} only records what a harness had, and cannot run. Use `hub {real} add`."
    raise HubError(Code.STATE_CONFLICT, message)


KINDS = [
    *(Kind(name, explain=primitives.review) for name in primitives.APPROVABLE),
    *(Kind(name, check=_refuse) for name in primitives.DRAFTS),
]
