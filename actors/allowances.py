"""How often something may happen under one key: a burst, and from then on an even rate."""

import math
from collections import OrderedDict
from collections.abc import Hashable

from attrs import frozen

from store.errors import Code, HubError

_MAX_KEYS = 50_000


@frozen
class Rate:
    count: int
    period: int  # milliseconds
    what: str


class Allowances:
    """Each key costs one number: when its allowance will be whole again. The longest unused go first."""

    def __init__(self) -> None:
        self._whole_at: OrderedDict[tuple[Hashable, Rate], float] = OrderedDict()

    def take(self, key: Hashable, rate: Rate, now: int) -> None:
        """Count one more, unless the key has had its share."""
        self.require(key, rate, now)
        self.spend(key, rate, now)

    def require(self, key: Hashable, rate: Rate, now: int) -> None:
        owed = self._whole_at.get((key, rate), now) - now
        if owed > 2 * rate.period:  # the clock was set back
            owed, self._whole_at[key, rate] = 0, now
        if (wait := round(owed + rate.period / rate.count - rate.period)) > 0:
            message = f"Too many {rate.what}. Try again in {math.ceil(wait / 1000)} s."
            raise HubError(Code.RATE_LIMITED, message, retryAfterMs=wait)

    def spend(self, key: Hashable, rate: Rate, now: int) -> None:
        self._whole_at[key, rate] = max(self._whole_at.pop((key, rate), now), now) + rate.period / rate.count
        if len(self._whole_at) > _MAX_KEYS:
            self._whole_at.popitem(last=False)
