"""How text is cut into words and passages. The index and a query go through the same cut."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

PASSAGE_CHARACTERS = 8000  # few enough to index between two commits
MAX_QUERY_CHARACTERS = 200
_LONGEST_WORD = 100
_EXCERPT_BEFORE, _EXCERPT_CHARACTERS = 60, 200

# Scripts that put no space between words: Thai, Lao, kana, Han, and Hangul, which joins its particles on.
# Each character counts as a word, so that a word of any length is found as a phrase.
_UNSPACED = (
    r"\u0e00-\u0eff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
)
_STOP = "\ue000"  # stands for punctuation among them, so that no word is found across it
_PUNCTUATION = re.compile(rf"(?<=[{_UNSPACED}])[^\w\s{_UNSPACED}]+(?=[{_UNSPACED}])")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # in a log, its `m` would join the word that follows
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}{_STOP}]")
_INSIDE_WORD = re.compile(rf"[^\W_{_UNSPACED}]{{2}}")


def words(text: str) -> list[str]:
    """Letters and digits only, so that no word can be query syntax."""
    plain = unicodedata.normalize("NFKC", _COLOUR.sub("", text)).casefold()
    return _WORD.findall(_PUNCTUATION.sub(_STOP, plain))


def passages(chunks: Iterable[str]) -> Iterator[str]:
    """Passages overlap by the longest query, so that every phrase lies whole in one of them."""
    rest = ""
    for chunk in chunks:
        text, start = rest + chunk, 0
        while len(text) - start > PASSAGE_CHARACTERS:
            end = _between_words(text, start + PASSAGE_CHARACTERS)
            yield text[start:end]
            start = _between_words(text, end - MAX_QUERY_CHARACTERS)
        rest = text[start:]
    if rest:
        yield rest


def excerpt(passage: str, phrase: list[str]) -> str:
    """One line from around the phrase."""
    found = re.search(
        r"[\W_]*".join(re.escape(word) for word in phrase if word != _STOP), passage, re.IGNORECASE
    )
    start = _between_words(passage, max(found.start() - _EXCERPT_BEFORE, 0)) if found else 0
    return " ".join(_COLOUR.sub("", passage[start : start + _EXCERPT_CHARACTERS]).split())


def _between_words(text: str, place: int) -> int:
    earlier = range(place, max(place - _LONGEST_WORD, -1), -1)
    return next((at for at in earlier if at == 0 or not _INSIDE_WORD.match(text, at - 1)), place)
