"""Replies that are more than what a rule answered."""

from typing import Self

from attrs import field, frozen

from store import jsontext
from store.blobs import Blob
from store.jsontext import Json, JsonObject


@frozen
class Listing:
    """A list that is encoded once, with the tag that tells whether it has changed."""

    json: bytes = field(repr=False)
    etag: str

    @classmethod
    def of(cls, items: Json) -> Self:
        encoded = jsontext.encode(items)
        return cls(encoded, jsontext.sha256(encoded)[:32])


@frozen
class Download:
    """Stored bytes that the caller may read. The door checks them against their SHA before it sends any."""

    blob: Blob
    media_type: str


def with_secret(reply: JsonObject, **shown_once: str) -> JsonObject:
    """A replay gets none: the secret that was minted for it was never stored."""
    return reply if reply.get("deduplicated") else reply | shown_once
