"""Cut a byte stream into lines or server-sent events, in bounded memory."""

from attrs import frozen

_EDGE_BYTES = 256
_FLOOD_LINES = 256  # in one read
_FLOOD_SECONDS_A_LINE = 30e-6  # about ten times what a line costs


@frozen
class Overlong:
    """The two ends of a line that was too long to keep."""

    head: bytes
    tail: bytes


def pause_after(lines: int) -> float:
    """How long to leave a flood unread, so that it cannot take the processor from other calls."""
    return lines * _FLOOD_SECONDS_A_LINE if lines > _FLOOD_LINES else 0


class Lines:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._partial = bytearray()
        self._head: bytes | None = None  # set while the middle of a line is being dropped

    @property
    def overflowing(self) -> bool:
        return self._head is not None

    def feed(self, data: bytes) -> list[bytes | Overlong]:
        *ends, rest = data.split(b"\n")
        lines = [self._finish(end) for end in ends]
        self._extend(rest)
        return lines

    def _extend(self, data: bytes) -> None:
        self._partial += data
        if self._head is None and len(self._partial) > self._limit:
            self._head = bytes(self._partial[:_EDGE_BYTES])
        if self._head is not None:
            del self._partial[:-_EDGE_BYTES]

    def _finish(self, end: bytes) -> bytes | Overlong:
        self._extend(end)
        line, head = bytes(self._partial), self._head
        self._partial, self._head = bytearray(), None
        return line if head is None else Overlong(head, line)


class Events:
    """The data of each `message` event, and what is needed to resume the stream."""

    def __init__(self, limit: int) -> None:
        self.overflowed = False
        self.last_id: bytes | None = None
        self.retry_seconds = 1.0
        self.pause_seconds = 0.0  # that the latest bytes call for
        self._limit = limit
        self._lines = Lines(limit)
        self._after_return = False
        self._data = bytearray()
        self._fields: dict[bytes, bytes] = {}

    def feed(self, data: bytes) -> list[bytes]:
        self.pause_seconds = 0
        if not data:
            return []
        # A line ends in CR, LF or both, and the pair may be split between two reads.
        after_return, self._after_return = self._after_return, data.endswith(b"\r")
        data = data.removeprefix(b"\n") if after_return else data
        events = []
        lines = self._lines.feed(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
        self.pause_seconds = pause_after(len(lines))
        for line in lines:
            if isinstance(line, Overlong) or len(self._data) > self._limit:
                self.overflowed = True
                break
            if line:
                self._take_field(line.removeprefix(b"\xef\xbb\xbf"))
            elif event := self._finish_event():
                events.append(event)
        self.overflowed |= self._lines.overflowing
        return events

    def _take_field(self, line: bytes) -> None:
        name, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if name == b"data":
            self._data += value + b"\n"
        elif name in (b"event", b"id"):
            self._fields[name] = value
        elif name == b"retry" and value.isdigit():
            self.retry_seconds = float(value) / 1000

    def _finish_event(self) -> bytes:
        data, fields = bytes(self._data).strip(), self._fields
        self._data, self._fields = bytearray(), {}
        self.last_id = fields.get(b"id", self.last_id)
        return data if fields.get(b"event", b"") in (b"", b"message") else b""
