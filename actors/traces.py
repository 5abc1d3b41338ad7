"""Which request the running code serves, for the logs and for upstreams' traces."""

import re
from collections.abc import Iterable, MutableMapping
from contextvars import ContextVar
from typing import Any

from attrs import define, evolve

_TRACEPARENT = re.compile(rb"00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}")


@define
class Trace:
    request_id: str
    parent: str | None  # the caller's W3C `traceparent`
    task_id: str | None = None


# A task inherits this from whoever starts it, so an actor that outlives a request clears it.
current: ContextVar[Trace | None] = ContextVar("trace", default=None)


def parent_in(headers: Iterable[tuple[bytes, bytes]]) -> str | None:
    for name, value in headers:
        if name == b"traceparent":
            return valid_parent(value)
    return None


def valid_parent(value: bytes) -> str | None:
    return value.decode() if _TRACEPARENT.fullmatch(value) else None


def adopt(parent: object) -> None:
    """For the rest of this trio task, a valid `parent` replaces the one from the request's header."""
    if isinstance(parent, str) and valid_parent(parent.encode()) and (trace := current.get()):
        current.set(evolve(trace, parent=parent))


def add_ids(_logger: object, _method: str, entry: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    """A structlog processor."""
    if trace := current.get():
        entry["request"] = trace.request_id
        if trace.task_id:
            entry.setdefault("task", trace.task_id)
    return entry
