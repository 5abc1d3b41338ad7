"""Hashing and checking passwords: a few at a time, since each takes 64 MB, and not without end for a guesser."""

from collections import defaultdict, deque
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager

import trio

from actors.allowances import Allowances, Rate
from actors.writer import Clock
from store.errors import Code, HubError
from store.identity import people
from store.identity.people import Account
from store.ids import MINUTE

_AT_ONCE = 2
_MAX_WAITING = 64
# The tight limit is per address, so that a guesser elsewhere does not lock the person out as easily.
_FROM_ONE_ADDRESS = Rate(5, 5 * MINUTE, "wrong passwords")
_FROM_ANYWHERE = Rate(30, 15 * MINUTE, "wrong passwords")
_FAMILIAR_ADDRESSES = 8  # where a person has signed in before, the others' guesses do not count against them


class Passwords:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._turns = trio.CapacityLimiter(_AT_ONCE)
        self._failures = Allowances()
        self._familiar: defaultdict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_FAMILIAR_ADDRESSES))

    async def hash(self, password: str) -> str:
        async with self._turn():
            return await trio.to_thread.run_sync(people.hash_password, password)

    async def matches(self, name: str, account: Account | None, password: str, address: str) -> bool:
        """An unknown name is treated as a known one. A new password starts a new count."""
        target = name.lower(), account
        familiar = account is not None and address in self._familiar[account.id]
        limits: list[tuple[Hashable, Rate]] = [((target, address), _FROM_ONE_ADDRESS)]
        if not familiar:
            limits.append((target, _FROM_ANYWHERE))
        async with self._turn():
            for key, rate in limits:
                self._failures.require(key, rate, self._clock())
            if await trio.to_thread.run_sync(people.password_matches, account, password):
                if account and not familiar:
                    self._familiar[account.id].append(address)
                return True
            for key, rate in limits:
                self._failures.spend(key, rate, self._clock())
            return False

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        if self._turns.statistics().tasks_waiting >= _MAX_WAITING:
            raise HubError(Code.RATE_LIMITED, "Too many people are signing in. Try again.", retryAfterMs=2000)
        async with self._turns:
            yield
