from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from store.bots import schedules
from store.bots.schedules import Collapsed, Interval
from store.ids import DAY, HOUR, MINUTE, instant_of
from tests.hubs import refused


def at(text):
    return instant_of(datetime.fromisoformat(text))


def walked(schedule, start, end):
    found = []
    while (start := schedule.after(start)) <= end:
        found.append(start)
    return found


def test_an_interval_keeps_its_phase_and_its_cursor_moves_strictly_into_the_future():
    assert Interval(HOUR).collapse(5, 5) == Collapsed(5, 0, 5 + HOUR)
    assert Interval(HOUR).collapse(5, 5 + 3 * DAY) == Collapsed(5 + 3 * DAY, 72, 5 + 3 * DAY + HOUR)
    assert Interval(HOUR).collapse(5, 4 + 3 * DAY).skipped == 71


def test_a_time_that_the_clocks_skip_comes_once_right_after_the_change():
    nightly = schedules.cron("30 2 * * *", "Europe/Berlin")
    assert walked(nightly, at("2027-03-27T00:00Z"), at("2027-03-29T12:00Z")) == [
        at("2027-03-27T02:30+01:00"),
        at("2027-03-28T03:00+02:00"),
        at("2027-03-29T02:30+02:00"),
    ]


def test_a_time_that_the_clocks_repeat_comes_once_even_for_a_hub_that_wakes_in_the_second_hour():
    nightly = schedules.cron("30 2 * * *", "Europe/Berlin")
    first, tomorrow = at("2027-10-31T02:30+02:00"), at("2027-11-01T02:30+01:00")
    assert nightly.after(at("2027-10-31T00:00+02:00")) == first
    for now in ("02:30+02:00", "02:10+01:00", "02:30+01:00"):
        assert nightly.collapse(first, at(f"2027-10-31T{now}")) == Collapsed(first, 0, tomorrow)


@pytest.mark.parametrize(("day", "hours"), [("2027-03-14T00:00-05:00", 23), ("2027-11-07T00:00-04:00", 25)])
def test_an_hourly_schedule_follows_the_real_hours_of_a_short_or_long_day(day, hours):
    midnight = schedules.cron("0 0 * * *", "America/New_York").after(at(day))
    hourly = schedules.cron("0 * * * *", "America/New_York")
    assert hourly.collapse(at(day), midnight) == Collapsed(midnight, hours, midnight + HOUR)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from(
        ["30 2 * * *", "0,30 1-3 * * *", "10 * * * *", "*/20 */5 * * *", "0 0,23 * * 0,6", "30 0,23 * * *"]
    ),
    st.sampled_from(["UTC", "Europe/Berlin", "America/Santiago", "America/Nuuk", "Australia/Lord_Howe"]),
    st.sampled_from(["2027-03-25", "2027-04-01", "2027-09-02", "2027-09-30", "2027-10-28"]),
    st.integers(0, 4 * 24 * 60),
    st.integers(0, 6 * 24 * 60),
)
def test_collapsing_agrees_with_walking_through_every_occurrence(expression, zone, day, offset, down):
    schedule = schedules.cron(expression, zone)
    first = schedule.after(at(f"{day}T00:00Z") + offset * MINUTE)
    now = first + down * MINUTE
    came = [first, *walked(schedule, first, now)]
    assert schedule.collapse(first, now) == Collapsed(came[-1], len(came) - 1, schedule.after(now))


def test_a_year_is_counted_exactly_and_centuries_only_in_part():
    minutely, first = schedules.cron("* * * * *", "Europe/Berlin"), at("2027-01-01T00:00Z")
    assert minutely.collapse(first, first + 365 * DAY).skipped == 365 * 1440
    now = first + 200_000 * DAY
    assert minutely.collapse(first, now) == Collapsed(now, 400 * 1440, now + MINUTE, exact=False)


def test_the_latest_occurrence_is_found_even_when_it_lies_before_what_is_counted():
    leap_day = schedules.cron("0 0 29 2 *", "UTC")
    collapsed = leap_day.collapse(at("2028-02-29T00:00Z"), at("2035-01-01T00:00Z"))
    assert collapsed[:3] == (at("2032-02-29T00:00Z"), 1, at("2036-02-29T00:00Z"))


@pytest.mark.parametrize(
    ("expression", "zone", "cause"),
    [
        ("* * * * * *", "UTC", "five fields"),
        ("61 * * * *", "UTC", "Bad minute"),
        ("*/0 * * * *", "UTC", "Bad minute"),
        ("² * * * *", "UTC", "Bad minute"),
        ("0 0 31 2 *", "UTC", "Bad day-of-month"),
        ("0 9 * * *", "Berlin", "not a time zone"),
        ("0 9 * * *", "Europe", "not a time zone"),
        ("0 9 * * *", "../zone", "not a time zone"),
    ],
)
def test_a_faulty_schedule_is_refused_with_its_cause(expression, zone, cause):
    with refused("INVALID_PAYLOAD", cause):
        schedules.cron(expression, zone)
