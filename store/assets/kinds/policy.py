"""An approved policy becomes its scope's."""

from store import shapes
from store.assets.kinds import Kind
from store.assets.records import Asset, Revision
from store.database import Reader, Transaction
from store.identity import policy
from store.identity.policy import Policy
from store.jsontext import JsonObject


def _apply(tx: Transaction, asset: Asset, revision: Revision) -> None:
    policy.put(tx, asset.scope_id, shapes.parse(Policy, revision.manifest))


def _in_force(db: Reader, asset: Asset, _: Revision) -> JsonObject:
    return policy.of(db, asset.scope_id).to_json()


POLICY = Kind("policy", apply=_apply, listed=False, in_force=_in_force)
KINDS = [POLICY]
