"""A token that expires, and what renews it."""

from typing import Self

from attrs import asdict, field, frozen

from store import jsontext
from store.ids import MINUTE


@frozen
class Token:
    value: str = field(repr=False)
    renew_at: int | None  # None: it was given no end
    refresh: str | None = field(default=None, repr=False)

    @classmethod
    def lasting(cls, value: str, now: int, life: int | None, refresh: str | None = None) -> Self:
        """It is renewed early enough not to expire on its way."""
        return cls(value, None if life is None else now + life - min(MINUTE, life // 2), refresh)

    @classmethod
    def from_secret(cls, secret: str) -> Self:
        return cls(**jsontext.decode(secret))

    def to_secret(self) -> str:
        return jsontext.encode(asdict(self)).decode()

    def is_fresh(self, now: int) -> bool:
        return self.renew_at is None or now < self.renew_at
