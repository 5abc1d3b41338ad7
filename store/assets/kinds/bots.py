"""A bot and its trigger. They are approved together, and run only while their owner has both activated."""

from store.assets.kinds import Kind, Reference
from store.assets.records import Asset, Revision
from store.bots import arming, channels, records, triggers
from store.database import Reader, Transaction
from store.runs.records import SKILL


def _check_trigger(tx: Transaction, _asset: Asset, revision: Revision) -> None:
    triggers.check(triggers.read(revision), tx.now)


def _check_bot(tx: Transaction, asset: Asset, revision: Revision) -> None:
    arming.require_runnable(tx, records.read(asset, revision), once_approved=True)


def _needs(_db: Reader, asset: Asset, revision: Revision) -> list[Reference]:
    return [Reference(SKILL, records.read(asset, revision).work.skill), Reference(triggers.KIND, asset.name)]


def _adopt(tx: Transaction, asset: Asset, _revision: Revision) -> None:
    tx.run("DELETE FROM orphaned_bots WHERE bot_id = ?", asset.id)


KINDS = [
    Kind(triggers.KIND, _check_trigger, start=arming.arm, stop=arming.disarm, needs_activation=True),
    Kind(
        records.KIND,
        _check_bot,
        apply=_adopt,
        start=arming.arm,
        stop=arming.disarm,
        needs=_needs,
        readers=lambda revision: () if revision.manifest["work"].get("private") else None,
        explain=channels.review,
        needs_activation=True,
    ),
]
