"""Logs go to stderr: readable on a terminal, JSON lines anywhere else."""

import logging
import sys
from contextlib import suppress

import structlog

from actors import traces
from store import jsontext
from store.database import Reader
from store.events import names
from store.outbox import Appended
from store.tasks import records


class _Stderr(structlog.WriteLogger):
    """A log that cannot be written, as on a full disk, must not fail the work that it tells of."""

    def msg(self, message: str) -> None:
        with suppress(OSError):
            super().msg(message)

    debug = info = warning = error = critical = exception = msg


def configure(level: int = logging.INFO) -> None:
    readable = structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"])
    structlog.configure(
        processors=[
            traces.add_ids,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,  # never with local variables, which may hold secrets
            readable if sys.stderr.isatty() else structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(sys.stderr),
    )


def note_trouble(db: Reader, event: Appended) -> None:
    """With the code alone: a message may quote the call."""
    if event.type in names.TROUBLE and event.task_id:
        error = records.get(db, event.task_id).error
        structlog.get_logger().warning(
            event.type, task=event.task_id, code=error and jsontext.decode(error)["code"]
        )
