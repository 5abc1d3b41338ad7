"""The hub's marked blocks inside an instruction file that people also write in."""

import re
from collections.abc import Mapping

from hub.harness.items import invalid
from store.jsontext import sha256

_MARKER = re.compile(rb"<!-- hub:(begin|end) (\S+)(?: [^\n>]{0,200})? -->")


def read_blocks(content: bytes) -> dict[str, bytes]:
    """The text of each block, by the id of its asset."""
    return {asset_id: text for asset_id, text, _, _ in _spans(content)}


def write_blocks(content: bytes, changes: Mapping[str, bytes | None]) -> bytes:
    """Replace, append or (for None) remove blocks. Removing one gives back the bytes from before it came."""
    pending, result = dict(changes), content
    for asset_id, _, start, end in reversed(_spans(content)):
        if asset_id in pending:
            before, text, after = result[:start], pending.pop(asset_id), result[end:]
            if text is not None:
                before += _render(asset_id, text)
            elif not after or before.endswith((b"\n\n", b"\n\r\n")) or after.startswith((b"\n", b"\r\n")):
                before = _without_last_break(before)
            result = before + after
    appended = [_render(asset_id, text) for asset_id, text in pending.items() if text is not None]
    gap = b"\r\n" if result.endswith((b"\r", b"\r\n")) else b"\n"
    return gap.join([result, *appended] if result else appended)


def hand_written(content: bytes) -> bytes:
    return write_blocks(content, dict.fromkeys(read_blocks(content)))


def block_digest(text: bytes) -> str:
    """Blind to line ends, which an editor changes for the whole file when someone edits another part."""
    return sha256(text.replace(b"\r\n", b"\n").rstrip(b"\r\n"))


def _render(asset_id: str, text: bytes) -> bytes:
    name = asset_id.encode()
    return b"<!-- hub:begin %s (managed by hub install) -->\n%s\n<!-- hub:end %s -->\n" % (name, text, name)


def _spans(content: bytes) -> list[tuple[str, bytes, int, int]]:
    markers = [found for found in _MARKER.finditer(content) if _starts_line(content, found.start())]
    spans = []
    for begin, end in zip(markers[::2], markers[1::2], strict=False):
        if (begin[1], end[1]) == (b"begin", b"end") and begin[2] == end[2]:
            text = content[_after_break(content, begin.end()) : end.start()].removesuffix(b"\n")
            spans.append(
                (begin[2].decode(errors="replace"), text, begin.start(), _after_break(content, end.end()))
            )
    if 2 * len({span[0] for span in spans}) != len(markers):
        raise invalid(
            "Its hub:begin and hub:end lines do not pair up. Restore the missing one, or remove both."
        )
    return spans


def _starts_line(content: bytes, position: int) -> bool:
    return position == 0 or content.endswith((b"\n", b"\xef\xbb\xbf"), 0, position)


def _after_break(content: bytes, position: int) -> int:
    return position + (2 if content.startswith(b"\r\n", position) else content.startswith(b"\n", position))


def _without_last_break(text: bytes) -> bytes:
    return text[:-2] if text.endswith(b"\r\n") else text.removesuffix(b"\n")
