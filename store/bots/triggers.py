"""What a trigger's manifest says: a schedule, or a connector event."""

from typing import Annotated, Literal, TypeAlias

from attrs import frozen
from msgspec import Meta

from store import shapes
from store.assets.records import Item, Revision
from store.bots import schedules
from store.bots.schedules import Interval, Schedule
from store.errors import Code, HubError
from store.ids import SECOND
from store.shapes import Line

KIND = "trigger"
SCHEDULE = "schedule"
CONNECTOR_EVENT = "connector-event"

Watched: TypeAlias = Annotated[
    str,
    Meta(
        pattern=r"^[^\x00-\x1f\x7f-\x9f*]{0,500}[^\x00-\x1f\x7f-\x9f]\Z",
        description="a source's name, or the start of one followed by *",
    ),
]


@frozen
class Trigger:
    every_seconds: Annotated[int, Meta(ge=60, le=366 * 86400)] | None = None
    cron: Line | None = None
    time_zone: Line | None = None
    event: Literal["webhook", "source.changed"] | None = None
    source: Watched | None = None

    @property
    def kind(self) -> str:
        return CONNECTOR_EVENT if self.event else SCHEDULE

    def schedule(self) -> Schedule | None:
        if self.cron:
            return schedules.cron(self.cron, self.time_zone or "UTC")
        return Interval(self.every_seconds * SECOND) if self.every_seconds else None


def item(name: str, owner: str, trigger: Trigger) -> Item:
    """The owner is part of the content, so that taking a trigger over needs an approval too."""
    manifest = {"schema": "hub-trigger/1", "owner": owner, "kind": trigger.kind, "on": shapes.dump(trigger)}
    return Item(KIND, name, manifest)


def read(revision: Revision) -> Trigger:
    return shapes.parse(Trigger, revision.manifest["on"])


def check(trigger: Trigger, now: int) -> None:
    if [trigger.every_seconds, trigger.cron, trigger.event].count(None) != 2:
        raise HubError(Code.INVALID_PAYLOAD, "A trigger has one of everySeconds, cron and event.")
    if trigger.time_zone and not trigger.cron:
        raise HubError(Code.INVALID_PAYLOAD, "A time zone goes only with cron.")
    if (trigger.event == "source.changed") != (trigger.source is not None):
        raise HubError(
            Code.INVALID_PAYLOAD, "The event source.changed takes a source, and nothing else does."
        )
    if (schedule := trigger.schedule()) and schedule.after(now) is None:
        raise HubError(Code.INVALID_PAYLOAD, f"No date matches {trigger.cron!r}.")
