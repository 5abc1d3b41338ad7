"""Characters that a reader would not see, though a model or a terminal acts on them."""

import json
import re
from collections.abc import Callable

_PLAIN = b"\t\n" + bytes(range(ord(" "), ord("~") + 1))
_NOT_PLAIN = re.compile(r"[^\t\n -~]")
# Printable as far as Python knows, but drawn as nothing: fillers, joiners and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def spelled(text: str, spell: Callable[[str], str]) -> str:
    """The text with every control, bidi and invisible character spelled out. Newlines and tabs stay."""
    # Most text hides nothing, and learning that takes no Python call for each character.
    others = text.encode(errors="surrogatepass").translate(None, _PLAIN).decode(errors="surrogatepass")
    if others.isprintable() and not _BLANK.search(others):
        return text
    spellings = {each: spell(each) for each in set(others) if not each.isprintable() or _BLANK.match(each)}
    return _NOT_PLAIN.sub(lambda found: spellings.get(found[0], found[0]), text)


def in_json(text: str) -> str:
    """JSON text with those characters as escapes, so that it still means the same."""
    return spelled(text, lambda character: json.dumps(character)[1:-1])
