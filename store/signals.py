"""What a commit tells the actors. A signal is only a wake-up: the rows are the truth."""

from collections.abc import Callable
from typing import NamedTuple

from attrs import frozen

from store.database import Reader, Transaction


class Lane(NamedTuple):
    """One caller's work for one provider: the unit of order and of fairness."""

    scope_id: str
    provider_id: str
    principal_id: str
    exclusive: bool
    workers: tuple[str, ...]  # none: the embedded one
    runs: bool = False  # then the provider is a skill, and the slots are not those of calls


@frozen
class Queued:
    """A task is ready for a worker."""

    task_id: str
    lane: Lane


@frozen
class Stopped:
    """A task has ended, or waits for a person."""

    task_id: str


@frozen
class Resumed:
    """One of a task's pending inputs has closed."""

    task_id: str


@frozen
class CancelRequested:
    task_id: str


@frozen
class ProviderRetired:
    """A provider was disabled or replaced, so its processes and sessions may end."""

    provider_id: str


@frozen
class Due:
    """A chore has work at this instant."""

    at: int


@frozen
class Chore:
    """Work that time brings: when it is next due, and one small step of it."""

    next_due: Callable[[Reader], int | None]
    step: Callable[[Transaction], None]
