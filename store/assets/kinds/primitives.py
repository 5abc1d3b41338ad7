"""What is imported from harnesses. Its readers ask for the asset's state, so nothing is applied."""

from store.assets.kinds import Kind
from store.assets.records import Asset, Revision
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.jsontext import JsonObject
from store.registry import primitives
from store.runs import trials
from store.runs.records import SKILL


def _refuse(_tx: Transaction, asset: Asset, _revision: Revision) -> None:
    real = asset.kind.removesuffix("-draft")
    message = f"{asset.name} only records what a harness had, and cannot run. Use `hub {real} add`."
    raise HubError(Code.STATE_CONFLICT, message)


def _explain_skill(db: Reader, revision: Revision) -> JsonObject:
    return primitives.review(db, revision) | trials.explain(db, revision)


KINDS = [
    Kind(SKILL, check=trials.check, explain=_explain_skill),
    *(Kind(name, explain=primitives.review) for name in primitives.APPROVABLE if name != SKILL),
    *(Kind(name, check=_refuse) for name in primitives.DRAFTS),
]
