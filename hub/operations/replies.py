"""Replies that are more than what a rule answered."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Generic, Self, TypeAlias, TypeVar

from attrs import field, frozen

from store import jsontext
from store.blobs import Blob
from store.jsontext import Json

Item = TypeVar("Item")


@frozen
class Listing(Generic[Item]):
    """A list that is encoded once, with the tag that tells whether it has changed."""

    json: bytes = field(repr=False)
    etag: str

    @classmethod
    def of(cls, items: Sequence[Item]) -> Self:
        encoded = jsontext.encode(items)
        return cls(encoded, jsontext.sha256(encoded)[:32])


@frozen
class Download:
    """Stored bytes that the caller may read. The door checks them against their SHA before it sends any."""

    blob: Blob
    media_type: str


@frozen
class Bare:
    """In an operation's return annotation: what it sends in place of `{"data": …}`."""

    media_type: str
    shape: Any
    status: int = 200


StoredJson: TypeAlias = Annotated[Download, Bare("application/json", Json)]


def replayed(reply: Mapping[str, object]) -> bool:
    """Such a reply must show no secret: the one that was minted for it was never stored."""
    return bool(reply.get("deduplicated"))
