"""The prompts and resources that an identity may read right now."""

from store.database import Reader, cached
from store.identity.callers import Caller
from store.providers import catalog
from store.providers.offers import Shelf
from store.providers.pinned import Tool


@cached(*catalog.TABLES, keep=256)
def visible(db: Reader, caller: Caller, shelf: Shelf) -> list[Tool]:
    entries = catalog.visible(db, caller, None, shelf.method)
    return [entry for entry in entries if shelf.label in entry.definition]
