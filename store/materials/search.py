"""The full-text index of originals and claims. Each record has its own entries, and so its own readers."""

from attrs import frozen

from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.materials import listing, records, texts
from store.materials.listing import Continuation, Filter, MaterialView
from store.materials.records import Material

MAX_TERMS = 16


@frozen
class Unindexed:
    """A signal: a record waits for the indexer."""


@frozen
class Pending:
    record_id: str
    sha256: str
    passages: int


def enter(tx: Transaction, material: Material, text: bytes | None) -> None:
    """Index a short text at once. With None, the material's file is left to the indexer."""
    tx.insert("search_states", record_id=material.record_id, state="pending", passages=0)
    _index(tx, material.record_id, material.name, is_name=True)
    if text is None:
        tx.signal(Unindexed())
        return
    try:
        decoded = text.decode("utf-8-sig")
    except UnicodeDecodeError:
        finish(tx, material.record_id, is_text=False)
        return
    for passage in texts.passages([decoded]):
        add(tx, material.record_id, passage)
    finish(tx, material.record_id, is_text=True)


def pending(db: Reader) -> list[Pending]:
    return db.records(
        Pending,
        "SELECT record_id, sha256, passages FROM search_states JOIN materials USING (record_id) "
        "WHERE state = 'pending' ORDER BY size",
    )


def add(tx: Transaction, record_id: str, passage: str) -> None:
    _index(tx, record_id, passage, is_name=False)
    tx.run("UPDATE search_states SET passages = passages + 1 WHERE record_id = ?", record_id)


def finish(tx: Transaction, record_id: str, *, is_text: bool) -> None:
    state = "indexed" if is_text else "not-utf-8"
    tx.run("UPDATE search_states SET state = ? WHERE record_id = ?", state, record_id)


def _index(tx: Transaction, record_id: str, passage: str, *, is_name: bool) -> None:
    passage_id = tx.insert("passages", record_id=record_id, is_name=is_name, text=passage)
    tx.insert("passage_words", rowid=passage_id, words=" ".join(texts.words(passage)))


class SearchHit(MaterialView):
    excerpt: str


class SearchPage(Continuation):
    items: list[SearchHit]
    indexing: int  # how many of the caller's materials are not searched yet


def find(db: Reader, caller: Caller, query: str, wanted: Filter) -> SearchPage:
    """The caller's materials that hold every term, newest first. A rank would depend on what others can read."""
    phrases = [phrase for term in query.split() if (phrase := texts.words(term))]
    if not 0 < len(phrases) <= MAX_TERMS:
        raise HubError(Code.INVALID_PAYLOAD, f"A search takes 1 to {MAX_TERMS} words of letters or digits.")
    where, params = listing.condition(caller, wanted)
    matches = [_matching(db, phrase, where, params) for phrase in phrases]
    keys, cursor = listing.first_page(set(matches[0]).intersection(*matches[1:]), wanted)
    unsearched = db.value(
        "SELECT count(*) FROM search_states s CROSS JOIN materials m USING (record_id) "
        f"WHERE s.state = 'pending' AND {where}",
        *params,
    )

    def hit(record_id: str) -> SearchHit:
        places = [(match[record_id], phrase) for match, phrase in zip(matches, phrases, strict=True)]
        passage_id, phrase = next((place for place in places if place[0]), places[0])
        passage = db.value("SELECT text FROM passages WHERE id = ?", passage_id) or ""
        return {**listing.view(db, records.get(db, record_id)), "excerpt": texts.excerpt(passage, phrase)}

    return {"items": [hit(key) for key in keys], **listing.continuation(cursor), "indexing": unsearched}


def _matching(db: Reader, phrase: list[str], where: str, params: list[object]) -> dict[str, int | None]:
    """By record, its first passage with the phrase; None where only its name has it."""
    rows = db.rows(
        "SELECT record_id, min(iif(is_name, NULL, p.id)) FROM passage_words w "
        "CROSS JOIN passages p ON p.id = w.rowid CROSS JOIN materials m USING (record_id) "
        f"WHERE passage_words MATCH ? AND {where} GROUP BY record_id",
        f'"{" ".join(phrase)}"',
        *params,
    )
    return {row[0]: row[1] for row in rows}
