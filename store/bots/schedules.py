"""When a schedule is due, and how the occurrences that it missed collapse into one."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from attrs import frozen
from cronsim import CronSim, CronSimError

from store.errors import Code, HubError
from store.ids import DAY, SECOND, instant_of

LONGEST_COUNTED = 400 * DAY  # of a cron's downtime, so that no gap holds the writer for long


class Collapsed(NamedTuple):
    due_at: int  # the latest occurrence that has come
    skipped: int  # the ones before it
    next_at: int | None  # strictly in the future
    exact: bool = True  # if not, more than `skipped` were missed


@frozen
class Interval:
    every: int

    def after(self, instant: int) -> int:
        return instant + self.every

    def collapse(self, first: int, now: int) -> Collapsed:
        skipped = (now - first) // self.every
        due_at = first + skipped * self.every
        return Collapsed(due_at, skipped, self.after(due_at))


@frozen
class Cron:
    """As in Debian's cron, a fixed time of day comes once on the day that the clocks skip or repeat it."""

    expression: str
    zone: ZoneInfo

    def after(self, instant: int) -> int | None:
        return next(self._occurrences_after(instant), None)

    def collapse(self, first: int, now: int) -> Collapsed:
        """Ordinary days are counted whole. Only the two ends and changes of the clocks are walked through."""
        fields = CronSim(self.expression, self._local(first))
        times = [time(hour, minute) for hour in sorted(fields.hours) for minute in sorted(fields.minutes)]
        start = max(first, now - LONGEST_COUNTED)
        latest, skipped, coming = first, 0, self._occurrences_after(start)
        while (at := next(coming, None)) is not None and at <= now:
            local = self._local(at)
            days_last = self._instant(local.date(), times[-1])
            if local.time() == times[0] and at < days_last <= now and self._is_ordinary(local.date()):
                latest, skipped, coming = days_last, skipped + len(times), self._occurrences_after(days_last)
            else:
                latest, skipped = at, skipped + 1
        if not skipped and (before_start := self._latest_up_to(start)) > first:
            latest, skipped = before_start, 1
        return Collapsed(latest, skipped, at, exact=start == first)

    def _occurrences_after(self, instant: int) -> Iterator[int]:
        for moment in CronSim(self.expression, self._local(instant)):
            # In a repeated hour, cronsim gives a fixed time's first coming even when that is past.
            if (at := instant_of(moment)) > instant:
                instant = at
                yield at

    def _latest_up_to(self, instant: int) -> int:
        earlier = map(instant_of, CronSim(self.expression, self._local(instant + SECOND), reverse=True))
        return next((at for at in earlier if at <= instant), 0)

    def _is_ordinary(self, day: date) -> bool:
        around = (datetime.combine(day + timedelta(days), time(), self.zone) for days in (-1, 0, 1, 2))
        return len({moment.utcoffset() for moment in around}) == 1

    def _local(self, instant: int) -> datetime:
        return datetime.fromtimestamp(instant // SECOND, self.zone)

    def _instant(self, day: date, of_day: time) -> int:
        return instant_of(datetime.combine(day, of_day, self.zone))


Schedule: TypeAlias = Interval | Cron


def cron(expression: str, zone_name: str) -> Cron:
    try:
        zone = ZoneInfo(zone_name)
    except (KeyError, ValueError, OSError):
        message = f"{zone_name!r} is not a time zone. Give a name such as Europe/Berlin or UTC."
        raise HubError(Code.INVALID_PAYLOAD, message) from None
    try:
        if len(expression.split()) != 5:
            raise CronSimError("It takes five fields: minute, hour, day of month, month and day of week")
        CronSim(expression, datetime.fromtimestamp(0, zone))
    except CronSimError as error:
        raise HubError(Code.INVALID_PAYLOAD, f"{expression!r} is not a cron expression. {error}.") from None
    return Cron(expression, zone)
