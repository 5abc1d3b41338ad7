"""The one table of what an event is called in a task's stream and as a notification."""

from collections.abc import Mapping
from functools import cache

# A type as it is stored and shown in its task's stream, and its name as a notification. `*` stands for a family.
# Any other event of a task is a step that only its stream shows. An event without a task always notifies.
NOTIFICATIONS: Mapping[str, str] = {
    "task.waiting-review": "task.waiting-review",
    "task.waiting-input": "task.waiting-input",
    "task.delivered": "task.delivered",
    "task.failed": "task.failed",
    "task.cancelled": "task.cancelled",
    "task.assigned": "task.assigned",
    "task.unknown": "operation.unknown",
    "approval.*": "approval.*",
    "changeset.*": "changeset.*",
    "confirmation.*": "confirmation.*",
    "input.*": "input.*",
    "bot.*": "bot.*",
}

TROUBLE = ("task.failed", "task.unknown")  # what an operator watches for


@cache
def notifies(event_type: str) -> bool:
    return event_type in NOTIFICATIONS or f"{event_type.partition('.')[0]}.*" in NOTIFICATIONS


def canonical(event_type: str) -> str:
    return NOTIFICATIONS.get(event_type, event_type)


def concerns_deciders(event_type: str) -> bool:
    """Whoever may decide in the scope is told of it, even if its task is private."""
    return event_type.startswith("approval.")
