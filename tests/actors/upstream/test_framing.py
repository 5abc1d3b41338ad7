import tracemalloc

from hypothesis import given, settings
from hypothesis import strategies as st

from actors.upstream.framing import Events, Lines, Overlong

STREAM = (
    "\ufeffdata: one\n\n: comment\nevent: other\ndata: no\n\nid: 7\nretry: 250\ndata:t\ndata: wo\n\ndata: cut"
)


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(st.sampled_from(["\n", "\r", "\r\n"]), st.sets(st.integers(0, 120)))
def test_events_do_not_depend_on_line_ends_or_on_how_bytes_arrive(ending, cuts):
    data, events, edges = STREAM.replace("\n", ending).encode(), Events(100), sorted(cuts)
    pieces = [piece for a, b in zip([0, *edges], [*edges, None], strict=True) for piece in (data[a:b], b"")]
    assert [event for piece in pieces for event in events.feed(piece)] == [b"one", b"t\nwo"]
    assert (events.last_id, events.retry_seconds) == (b"7", 0.25)


def test_an_event_of_many_short_lines_overflows_too():
    events = Events(100)
    assert events.feed(b"data: 0123456789\n" * 20 + b"\n") == []
    assert events.overflowed


def test_an_endless_line_takes_bounded_memory_and_spoils_no_other():
    lines = Lines(2**16)
    tracemalloc.start()
    assert not any(lines.feed(b"x" * 2**16) for _ in range(200))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20
    assert lines.feed(b"!\nnext\n") == [Overlong(b"x" * 256, b"x" * 255 + b"!"), b"next"]


def test_only_a_flood_of_lines_calls_for_a_pause():
    events = Events(10**6)
    events.feed(b": more\n" * 9000)
    assert events.pause_seconds > 0.1
    events.feed(b"data: %b\n\n" % (b"x" * 60_000))
    assert events.pause_seconds == 0
