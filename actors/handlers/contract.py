"""What a handler is, and what counts as its verdict."""

from typing import Annotated, TypeAlias

import attrs
import msgspec

from store import jsontext
from store.errors import Code, HubError
from store.hooks.manifests import Language
from store.jsontext import JsonObject

MAX_VERDICT_BYTES = 64 * 1024
_MAX_VERDICT_DEPTH = 64  # errors and views wrap its facts, and must still be readable
_MAX_CAUSE_CHARACTERS = 400


@attrs.frozen
class Handler:
    language: Language
    source: bytes = attrs.field(repr=False)
    sha256: str


@attrs.frozen
class Pass:
    pass


@attrs.frozen
class Block:
    code: str
    facts: JsonObject


Verdict: TypeAlias = Pass | Block


class _PassText(msgspec.Struct, tag_field="decision", tag="pass", forbid_unknown_fields=True):
    pass


class _BlockText(msgspec.Struct, tag_field="decision", tag="block", forbid_unknown_fields=True):
    code: Annotated[str, msgspec.Meta(pattern=r"^[A-Z][A-Z0-9_]*\Z", max_length=64)]
    facts: JsonObject


_VerdictText = _PassText | _BlockText


def read_verdict(text: bytes) -> Verdict:
    if len(text) > MAX_VERDICT_BYTES:
        raise oversized()
    try:
        verdict = msgspec.convert(jsontext.decode(text, _MAX_VERDICT_DEPTH), _VerdictText)
    except HubError:
        start = text[:80].decode(errors="replace")
        wanted = f"one JSON object of up to {_MAX_VERDICT_DEPTH} levels"
        raise failure(f"answered {start!r}, which cannot be read as {wanted}") from None
    except msgspec.ValidationError as error:
        raise failure(f"gave no valid verdict: {error}") from None
    return Block(verdict.code, verdict.facts) if isinstance(verdict, _BlockText) else Pass()


def failure(cause: str) -> HubError:
    """The cause may quote the handler, so it is made one short line of plain text."""
    plain = "".join(letter if letter.isprintable() else " " for letter in cause[:_MAX_CAUSE_CHARACTERS])
    return HubError(Code.HOOK_FAILED, f"The hook's handler {' '.join(plain.split()).rstrip('.')}.")


def oversized() -> HubError:
    return failure(f"answered with more than {MAX_VERDICT_BYTES // 1024} KiB")
