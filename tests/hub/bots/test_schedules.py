import sys
from contextlib import closing
from datetime import datetime
from unittest.mock import patch

import pytest
import trio

from store.bots import records
from store.database import Transaction
from store.folder import DataFolder
from store.ids import DAY, HOUR, MINUTE, instant_of, rfc3339
from tests.hub.bots import steps
from tests.hub.bots.steps import HOURLY, runs
from tests.hubs import local_hub, refused, wall_clock

# Takes the scheduler's step at a given instant, and is killed just before or just after its commit.
KILLED_AT_THE_DUE_MOMENT = """
import os, sys
from pathlib import Path
from store.bots import firing
from store.database import Transaction
from store.folder import DataFolder

tx = Transaction(DataFolder(Path(sys.argv[1])))
tx.begin(int(sys.argv[2]))
firing.chore(10).step(tx)
assert tx.value("SELECT count(task_id) FROM bot_runs") == 1
if sys.argv[3] == "after":
    tx.commit()
os.kill(os.getpid(), 9)
"""


def at(text):
    return instant_of(datetime.fromisoformat(text))


def clock_from(instant):
    offset = instant - wall_clock()
    return patch("tests.hubs.wall_clock", lambda: wall_clock() + offset)


async def started(path, trigger):
    """A bot on a hub that then goes down, and when it is first due."""
    async with local_hub(path) as hub:
        await steps.prepare(hub)
        bot_id = await steps.start(hub, hub.admin, trigger)
        return bot_id, at((await hub.admin.get("/v1/bots"))[0]["nextDueAt"])


@pytest.mark.parametrize("trigger", [HOURLY, {"cron": "15 * * * *", "timeZone": "Asia/Kolkata"}])
async def test_three_days_of_downtime_give_one_run(tmp_path, trigger):
    bot_id, first = await started(tmp_path, trigger)
    with clock_from(first + 3 * DAY + MINUTE):
        async with local_hub(tmp_path) as hub:
            [run] = await runs(hub, hub.admin, bot_id)
            assert (await hub.admin.get("/v1/bots"))[0]["nextDueAt"] == rfc3339(first + 3 * DAY + HOUR)
    assert run["trigger"] == {
        "kind": "schedule",
        "dueAt": rfc3339(first + 3 * DAY),
        "firstDueAt": rfc3339(first),
        "skippedOccurrences": 72,
    }


@pytest.mark.parametrize("commit", ["before", "after"])
async def test_a_kill_at_the_due_moment_gives_exactly_one_run(tmp_path, commit):
    bot_id, due = await started(tmp_path, HOURLY)
    command = [sys.executable, "-c", KILLED_AT_THE_DUE_MOMENT, tmp_path, str(due), commit]
    assert (await trio.run_process(command, check=False)).returncode == -9
    with clock_from(due):
        async with local_hub(tmp_path) as hub:
            [run] = await runs(hub, hub.admin, bot_id)
            assert hub.services.db.values("SELECT task_id FROM runs") == [run["taskId"]]
    assert (run["trigger"]["dueAt"], run["phase"]) == (rfc3339(due), "queued")


@pytest.mark.parametrize(
    ("midnight", "due"),
    [
        ("2031-03-30T00:00+01:00", "2031-03-30T03:00+02:00"),
        ("2031-10-26T00:00+02:00", "2031-10-26T02:30+02:00"),
    ],
)
async def test_a_nightly_bot_runs_once_in_the_night_that_the_clocks_change(tmp_path, midnight, due):
    with clock_from(at(midnight)):
        async with local_hub(tmp_path) as hub:
            await steps.prepare(hub)
            bot_id = await steps.start(hub, hub.admin, {"cron": "30 2 * * *", "timeZone": "Europe/Berlin"})
            for _ in range(18):
                await hub.skip(20 * MINUTE)
                found = await runs(hub, hub.admin, bot_id)
                if found and found[-1]["phase"] == "queued":
                    await hub.admin.post(f"/v1/tasks/{found[-1]['taskId']}/cancel")
    assert [(run["trigger"]["dueAt"], run["trigger"]["skippedOccurrences"]) for run in found] == [
        (rfc3339(at(due)), 0)
    ]


async def test_a_failed_admission_is_recorded_alone_for_its_owner_and_is_not_retried(hub, ana):
    skill_id = await steps.publish_skill(hub, "fragile")
    failing = await steps.start(hub, ana, HOURLY, name="failing", skill="fragile")
    sound = await steps.start(hub, ana, HOURLY)
    await hub.admin.post(f"/v1/assets/{skill_id}/disable")
    await hub.skip(HOUR)
    [failed] = await runs(hub, ana, failing)
    assert (failed["status"], failed["taskId"]) == ("failed", None)
    assert failed["error"] == {"code": "SOURCE_NOT_APPROVED", "category": "governance"}
    assert hub.services.db.values("SELECT task_id FROM runs") == [(await runs(hub, ana, sound))[0]["taskId"]]
    assert {event["type"] for event in await steps.notifications(ana)} == {
        "bot.admission-failed",
        "bot.started",
    }
    assert [event["type"] for event in await steps.notifications(hub.admin)] == ["bot.started"]
    assert [item["id"] for item in await steps.exceptions(ana, "failedAdmissions")] == [failed["id"]]
    assert await steps.exceptions(hub.admin, "failedAdmissions") == await runs(hub, hub.admin, failing) == []
    with refused("SOURCE_NOT_APPROVED", "fragile is disabled"):
        await ana.post(f"/v1/bots/{failing}/activate")
    await hub.admin.post(f"/v1/assets/{skill_id}/activate")
    await hub.skip(HOUR)
    assert [run["status"] for run in await runs(hub, ana, failing)] == ["failed", "started"]


async def test_a_skill_that_no_longer_allows_the_trigger_is_not_run(hub, ana):
    bot_id = await steps.start(hub, ana, HOURLY)
    await steps.publish_skill(hub, triggers=["connector-event"])
    await hub.skip(HOUR)
    assert [run["error"]["code"] for run in await runs(hub, ana, bot_id)] == ["SKILLPACK_CHECK_FAILED"]


async def test_a_hub_restored_from_a_backup_runs_nothing_that_was_waiting(tmp_path):
    bot_id, first = await started(tmp_path, HOURLY)
    with closing(Transaction(DataFolder(tmp_path))) as tx:
        tx.begin(first - MINUTE)
        records.note_cause(tx, records.approved(tx, bot_id), {})
        tx.insert("backup_mark", taken_at=tx.now)
        tx.commit()
    with clock_from(first + DAY + MINUTE):
        async with local_hub(tmp_path) as hub:
            [dropped] = await runs(hub, hub.admin, bot_id)
            assert (dropped["taskId"], dropped["error"]["code"]) == (None, "OUTCOME_UNKNOWN")
            assert (await hub.admin.get("/v1/bots"))[0]["nextDueAt"] == rfc3339(first + DAY + HOUR)


async def test_occurrences_do_not_pile_up_behind_a_run_that_no_worker_takes(hub, ana):
    bot_id = await steps.start(hub, ana, HOURLY)
    for _ in range(4):
        await hub.skip(HOUR)
        [stuck] = await runs(hub, ana, bot_id)
    await ana.post(f"/v1/tasks/{stuck['taskId']}/cancel")
    await hub.skip(HOUR)
    trigger = (await runs(hub, ana, bot_id))[1]["trigger"]
    assert (at(trigger["firstDueAt"]), trigger["skippedOccurrences"]) == (
        at(stuck["trigger"]["dueAt"]) + HOUR,
        3,
    )


async def test_a_time_zone_that_the_host_no_longer_has_stops_only_its_own_bot(hub, ana):
    zoned = await steps.start(hub, ana, {"cron": "* * * * *"}, name="zoned")
    sound = await steps.start(hub, ana, HOURLY)
    with patch("store.bots.schedules.ZoneInfo", side_effect=KeyError):
        await hub.skip(HOUR)
        assert [run["status"] for run in await runs(hub, ana, zoned)] == ["failed"]
    assert [run["status"] for run in await runs(hub, ana, sound)] == ["started"]
