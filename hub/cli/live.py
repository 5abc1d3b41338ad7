"""Following a hub in a terminal, under a line that says how fresh the view is. It imports trio."""

import sys
from collections.abc import Callable
from typing import NoReturn

import click
import trio

from hub.cli import output
from hub.client.sync import Sync

_FRAME_SECONDS = 0.25
_FIRST_CONTACT_SECONDS = 2
_ERASE_LINE = "\r\x1b[K"
_NEEDS_ME = {
    "awaitingMyApproval": "to approve",
    "awaitingMyResponse": "to answer",
    "exceptions": "exceptions",
}


def follow(sync: Sync, each_frame: Callable[[], None] = lambda: None) -> None:
    async def both() -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(sync.run)
            nursery.start_soon(_draw, sync, each_frame)

    try:
        trio.run(both)
    finally:
        make_room()


def make_room() -> None:
    """Take the status line away, so that something can be printed in its place."""
    if sys.stderr.isatty():
        click.echo(_ERASE_LINE, nl=False, err=True)


async def _draw(sync: Sync, each_frame: Callable[[], None]) -> NoReturn:
    """At a terminal the line is redrawn in place. In a log it appears when the hub is lost or found."""
    patient_until, was_online = trio.current_time() + _FIRST_CONTACT_SECONDS, None
    while True:
        await trio.sleep(_FRAME_SECONDS)
        each_frame()
        online = sync.carrier is not None
        if sync.synced_at is None and trio.current_time() < patient_until:
            continue
        if sys.stderr.isatty():
            click.echo(_ERASE_LINE + output.cell(_status(sync)), nl=False, err=True)
        elif online != was_online:
            output.note(_status(sync))
        was_online = online


def _status(sync: Sync) -> str:
    parts = ["hub"] if sync.carrier else ["hub", "offline"]
    if sync.synced_at is not None:
        parts.append(f"synced {trio.current_time() - sync.synced_at:.0f} s ago")
    if sync.carrier and sync.state:
        counts = ((sync.state.queues[queue]["count"], label) for queue, label in _NEEDS_ME.items())
        parts += [f"{count} {label}" for count, label in counts if count]
    return " · ".join(parts)
