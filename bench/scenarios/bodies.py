"""Everything but a tool call that takes or gives a large body, and the longest that a small call waits beside it."""

import secrets
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from bench import doors, reads, writes
from bench.props import Props, key
from bench.scenarios.payloads import SIZES
from bench.servers.echo import mcp_headers, start_echo
from bench.servers.hub import Hub, start_hub
from bench.stage import Stage
from bench.stopwatch import line_to
from bench.table import Column, Table
from store import jsontext
from store.database import Reader
from store.folder import DataFolder

_LARGEST = max(SIZES, key=SIZES.__getitem__)
_BUSY = """
SELECT 1 FROM search_states WHERE state = 'pending'
UNION ALL SELECT 1 FROM tasks WHERE phase IN ('queued', 'running') AND tool = 'echo.echo'
"""


def run(stage: Stage) -> Table:
    echo, hub, rounds = start_echo(stage), start_hub(stage), range(stage.options.rounds)
    hub.add_provider("echo", echo.url)
    hub.add_provider(
        "small", start_echo(stage).url
    )  # so that a wait at the upstream is not blamed on the hub
    reads.furnish(hub, echo)
    columns = []
    for name, size in SIZES.items():
        props = Props(stage, hub, echo, size)
        timed = {
            doors.short(label): [_time(hub, label, prepare(props)) for _ in rounds]
            for label, prepare in writes.SIZED.items()
        }
        for part, heading in enumerate([name, "small call\nbeside it"][: 2 if name == _LARGEST else 1]):
            figures = {row: statistics.median(one[part] for one in taken) for row, taken in timed.items()}
            columns.append(Column(heading, figures, 1))
    return Table("Large bodies: milliseconds", columns)


def _time(hub: Hub, label: str, fields: doors.Fields) -> tuple[float, float]:
    """How long it took, and the longest wait of a small call until all that it set off was done."""
    _until_idle(hub)
    done = threading.Event()
    with ThreadPoolExecutor() as pool:
        longest = pool.submit(_longest_wait, hub, done)
        try:
            taken = doors.send(hub, label, fields)[0]
            _until_idle(hub)
        finally:
            done.set()
        return taken, longest.result()


def _longest_wait(hub: Hub, done: threading.Event) -> float:
    longest = 0.0
    with line_to(hub) as line:
        while not (longest and done.wait(0.005)):
            body = jsontext.encode({"arguments": {"text": secrets.token_hex()}} | key())
            longest = max(
                longest, line.time("/v1/tools/small.echo/call", mcp_headers(hub.admin_token), body)[0]
            )
    return longest


def _until_idle(hub: Hub) -> None:
    with closing(Reader(DataFolder(hub.data))) as db:
        while db.row(_BUSY):
            time.sleep(0.02)
