"""The two commits that hooks stand before. Verdicts are recorded together with what they lead to.

Judging takes time, so each rule first makes sure that the hooks that judged are still the ones in force.
"""

from typing import NamedTuple

from store.database import Transaction
from store.errors import HubError
from store.hooks import plans, verdicts
from store.hooks.plans import Stage
from store.hooks.verdicts import Verdict
from store.outcomes import Outcome, Refused
from store.tasks import leases, records, settlement
from store.tasks.leases import Order
from store.tasks.settlement import Result, Withheld


class Judgment(NamedTuple):
    stages: tuple[Stage, ...]
    verdicts: tuple[Verdict, ...] = ()
    refusal: HubError | None = None


class Outdated(Exception):  # noqa: N818
    """A hook or an original changed during the judging, which has to be done again."""


def intend(tx: Transaction, order: Order, judgment: Judgment, input_life: int) -> HubError | None:
    """Commit the intent, or else settle the operation with the refusal that is returned."""
    if plans.of(tx, order.revision_id, order.name).before != judgment.stages:
        raise Outdated
    # A repeated request finds its intent committed, and the call may have left since.
    if judgment.stages and leases.live(tx, order.fence, tx.now).dispatched_at is None:
        _record(tx, order, judgment)
        if judgment.refusal:
            settlement.report(tx, order.fence, Refused(judgment.refusal), input_life)
            return judgment.refusal
    leases.intend(tx, order.fence)
    return None


def report(
    tx: Transaction, order: Order, judgment: Judgment, answer: Result | Withheld, input_life: int
) -> bool:
    if plans.of(tx, order.revision_id, order.name).after != judgment.stages:
        raise Outdated
    if judgment.stages:
        _record(tx, order, judgment)
    return settlement.report(tx, order.fence, answer, input_life)


def is_settled(outcome: Outcome) -> bool:
    """Whether a worker is only handing back a refusal that `intend` gave it."""
    return isinstance(outcome, Refused) and "event" in outcome.error.details


def _record(tx: Transaction, order: Order, judgment: Judgment) -> None:
    verdicts.record(tx, records.get(tx, order.task_id), order.operation_id, judgment.verdicts)
