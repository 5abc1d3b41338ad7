"""Lists in pages. A cursor names the last entry that was sent, and is good only for the person who got it."""

from bisect import bisect_right
from collections.abc import Mapping
from functools import cached_property
from typing import Self

from attrs import frozen

from hub.mcp.exchange import Exchange
from store.jsontext import JsonObject, Raw

PAGE_SIZE = 1000  # large, since some harnesses read only the first page


@frozen
class Entries:
    """A list whose entries are already encoded, in the order of their keys."""

    keys: list[str]
    encoded: list[bytes]

    @classmethod
    def of(cls, by_key: Mapping[str, bytes]) -> Self:
        keys = sorted(by_key)
        return cls(keys, [by_key[key] for key in keys])

    @cached_property
    def _first_page(self) -> tuple[Raw, str | None]:
        return self._page("")

    def slice(self, key: str) -> tuple[list[bytes], str | None]:
        """A page of the entries after this key, and its last key if another follows."""
        end = (start := bisect_right(self.keys, key)) + PAGE_SIZE
        return self.encoded[start:end], self.keys[end - 1] if end < len(self.keys) else None

    def after(self, key: str | None) -> tuple[Raw, str | None]:
        """The same as one JSON array."""
        return self._page(key) if key else self._first_page

    def _page(self, key: str) -> tuple[Raw, str | None]:
        encoded, last = self.slice(key)
        return Raw(b"[%b]" % b",".join(encoded)), last


def cursor_of(exchange: Exchange) -> str | None:
    return exchange.unseal("cursor", "cursor")


async def reply(exchange: Exchange, member: str, page: Raw | list[Raw], last: str | None) -> None:
    result: JsonObject = {member: page}
    if last is not None:
        result["nextCursor"] = exchange.seal(last, "cursor")
    await exchange.reply(result, cacheable=True)
