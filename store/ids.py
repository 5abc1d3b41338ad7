"""Identifiers and instants. An instant is whole milliseconds since the Unix epoch."""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Annotated, TypeAlias, overload

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

Timestamp: TypeAlias = Annotated[str, datetime]  # an instant in a reply

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def new_id(prefix: str, now: int) -> str:
    """An unguessable id that sorts by time, so that lists need no other order and indexes grow at one end."""
    return first_id_at(prefix, now) + secrets.token_hex(7)


def first_id_at(prefix: str, instant: int) -> str:
    return f"{prefix}_{max(instant, 0):011x}"


@overload
def rfc3339(instant: int) -> Timestamp: ...
@overload
def rfc3339(instant: None) -> None: ...
def rfc3339(instant: int | None) -> Timestamp | None:
    if instant is None:
        return None
    moment = _EPOCH + timedelta(milliseconds=instant)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def instant_of(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(milliseconds=1)
