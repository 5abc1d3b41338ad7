"""Characters that a reader would not see, though a model or a terminal acts on them."""

import re
from collections.abc import Callable

_BEYOND_ASCII = re.compile(r"[^\t\n -~]")
# Printable as far as Python knows, but drawn as nothing: fillers, joiners and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def spelled(text: str, spell: Callable[[str], str]) -> str:
    """The text with every control, bidi and invisible character spelled out. Newlines and tabs stay."""

    def shown(found: re.Match[str]) -> str:
        return found[0] if found[0].isprintable() and not _BLANK.match(found[0]) else spell(found[0])

    return _BEYOND_ASCII.sub(shown, text)
