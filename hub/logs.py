"""Logs go to stderr: readable on a terminal, JSON lines anywhere else."""

import sys
from contextlib import suppress

import structlog

from actors import traces
from store.outbox import Appended


class _Stderr(structlog.WriteLogger):
    """A log that cannot be written, as on a full disk, must not fail the work that it tells of."""

    def msg(self, message: str) -> None:
        with suppress(OSError):
            super().msg(message)

    debug = info = warning = error = critical = exception = msg


def configure() -> None:
    readable = structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"])
    structlog.configure(
        processors=[
            traces.add_ids,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,  # never with local variables, which may hold secrets
            readable if sys.stderr.isatty() else structlog.processors.JSONRenderer(),
        ],
        logger_factory=lambda *_: _Stderr(sys.stderr),
    )


def note_trouble(event: Appended) -> None:
    if event.type in ("task.failed", "task.unknown"):
        structlog.get_logger().warning(event.type, task=event.task_id)
