"""What is imported from harnesses. Its readers ask for the asset's state, so nothing is applied."""

from store.assets.kinds import Kind
from store.assets.records import Asset, Revision
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.jsontext import JsonObject
from store.registry import primitives
from store.runs import inputs, trials
from store.runs.records import SKILL, TRIED


def _refuse(_tx: Transaction, asset: Asset, _revision: Revision) -> None:
    real = asset.kind.removesuffix("-draft")
    message = f"{asset.name} only records what a harness had, and cannot run. Use `hub {real} add`."
    raise HubError(Code.STATE_CONFLICT, message)


def _check_skill(tx: Transaction, asset: Asset, revision: Revision) -> None:
    inputs.require_usable(asset.name, revision.manifest["inputs"])
    trials.check(tx, asset, revision)


def _explain(db: Reader, revision: Revision) -> JsonObject:
    return primitives.review(db, revision) | trials.explain(db, revision)


KINDS = [
    *(Kind(name, _check_skill if name == SKILL else trials.check, explain=_explain) for name in TRIED),
    *(Kind(name, explain=primitives.review) for name in primitives.APPROVABLE if name not in TRIED),
    *(Kind(name, check=_refuse) for name in primitives.DRAFTS),
]
