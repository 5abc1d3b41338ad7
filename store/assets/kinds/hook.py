"""An approved hook guards calls from that commit on. Calls look hooks up by their state, so nothing is applied."""

from store.assets.kinds import Kind
from store.assets.records import Asset, Revision
from store.database import Transaction
from store.hooks import manifests


def _check(_tx: Transaction, _asset: Asset, revision: Revision) -> None:
    manifests.read(revision)


KINDS = [Kind(manifests.KIND, _check, guard=True)]
