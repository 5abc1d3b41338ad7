"""Signs of life on stderr. They appear only at a terminal, and only once something has taken a while."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from hub.cli import output
from hub.client.transport import Progress

_PATIENCE_SECONDS = 0.5
_FRAME_SECONDS = 0.1


@contextmanager
def working(what: str) -> Iterator[Progress]:
    """Show `what` with the time it has taken. Call what this yields with (done, total) to fill its bar."""
    finished = threading.Event()
    done, total = 0, None

    def advance(now_done: int, now_total: int | None) -> None:
        nonlocal done, total
        done, total = now_done, now_total

    def draw() -> None:
        if not sys.stderr.isatty() or finished.wait(_PATIENCE_SECONDS):
            return
        from rich import console, progress

        label = progress.TextColumn("{task.description}", markup=False)
        columns = label, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
        with progress.Progress(
            *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
        ) as bar:
            task = bar.add_task(output.cell(what), total=None)
            while not finished.wait(_FRAME_SECONDS):
                bar.update(task, completed=done, total=total)

    artist = threading.Thread(target=draw)
    artist.start()
    try:
        yield advance
    finally:
        finished.set()
        artist.join()
