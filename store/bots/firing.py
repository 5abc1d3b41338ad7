"""Turning what is due into runs, and stopping the bots that have nobody left to run as."""

from contextlib import suppress
from functools import partial

import structlog
from attrs import evolve

from store import blobs, jsontext, outbox
from store.assets import inventory
from store.assets import records as assets
from store.bots import arming, records
from store.bots.records import Bot, BotRun
from store.bots.schedules import Collapsed
from store.database import Aborted, Reader, Transaction, cached
from store.errors import Code, HubError
from store.identity.roles import ROLE_ACTIONS, Action
from store.identity.scopes import EVERYONE
from store.ids import rfc3339
from store.runs import admission
from store.runs.inputs import TRIGGER
from store.signals import Chore
from store.tasks import records as tasks
from store.tasks.records import Phase

_AT_ONCE = 10  # admissions in one commit
_MAY_RUN = ", ".join(f"'{role}'" for role, actions in ROLE_ACTIONS.items() if Action.RUN in actions)

log = structlog.get_logger()


def chore(max_queued: int) -> Chore:
    return Chore(_next_due, partial(_step, max_queued=max_queued))


def skip_missed(tx: Transaction) -> None:
    """For a hub restored from a backup: the one that it replaces may have run all that was waiting."""
    for bot_id, first in tx.rows("SELECT bot_id, due_at FROM armed_bots WHERE due_at <= ?", tx.now):
        with suppress(HubError):  # the next step records it
            _advance(tx, records.approved(tx, bot_id), first)
    for run in tx.records(BotRun, "SELECT * FROM bot_runs WHERE status = 'pending'"):
        _fail(tx, run, Code.OUTCOME_UNKNOWN)


def _next_due(db: Reader) -> int | None:
    if _orphans(db) or db.value("SELECT 1 FROM bot_runs WHERE status = 'pending'"):
        return 0
    due: int | None = db.value("SELECT min(due_at) FROM armed_bots WHERE due_at IS NOT NULL")
    return due


def _step(tx: Transaction, max_queued: int) -> None:
    """A cursor moves in the same commit as the run that it stands for, so a crash can give neither two nor none."""
    for bot_id in _orphans(tx):
        inventory.set_state(tx, None, assets.asset(tx, bot_id), "disabled")
        tx.run("INSERT OR REPLACE INTO orphaned_bots VALUES (?, ?)", bot_id, tx.now)
    pending = "SELECT * FROM bot_runs WHERE status = 'pending' ORDER BY created_at LIMIT ?"
    for run in tx.records(BotRun, pending, _AT_ONCE):
        _admit_or_fail(tx, run, max_queued)
    due = "SELECT bot_id, coalesce(owed_since, due_at) FROM armed_bots WHERE due_at <= ? ORDER BY due_at LIMIT ?"
    for bot_id, first in tx.rows(due, tx.now, _AT_ONCE):
        _fire(tx, records.approved(tx, bot_id), first, max_queued)


@cached("assets", "grants", "principals")
def _orphans(db: Reader) -> list[str]:
    return db.values(
        "SELECT a.id FROM armed_bots CROSS JOIN assets a ON a.id = bot_id WHERE NOT EXISTS ("
        "SELECT 1 FROM grants g JOIN principals p ON p.id = principal_id WHERE principal_id = a.owner_id "
        f"AND g.scope_id = a.scope_id AND suspended_at IS NULL AND role IN ({_MAY_RUN}))"
    )


def _fire(tx: Transaction, bot: Bot, first: int, max_queued: int) -> None:
    """While a run still waits for a worker, later occurrences count as missed, so that none pile up."""
    try:
        missed = _advance(tx, bot, first)
    except HubError as error:  # its time zone is not on this host
        inventory.set_state(tx, None, assets.asset(tx, bot.id), "disabled")
        _fail(tx, records.note_cause(tx, bot, {}), error.code)
        return
    latest = tx.value("SELECT task_id FROM bot_runs WHERE bot_id = ? ORDER BY rowid DESC", bot.id)
    if latest and tasks.phase_of(tx, latest) == Phase.QUEUED:
        tx.run("UPDATE armed_bots SET owed_since = ? WHERE bot_id = ?", first, bot.id)
        return
    cause = {
        "dueAt": rfc3339(missed.due_at),
        "firstDueAt": rfc3339(first),
        "skippedOccurrences": missed.skipped,
    }
    run = records.note_cause(tx, bot, cause if missed.exact else cause | {"countIncomplete": True})
    _admit_or_fail(tx, run, max_queued)


def _advance(tx: Transaction, bot: Bot, first: int) -> Collapsed:
    schedule = records.trigger_of(tx, bot).schedule()
    assert schedule, "only a schedule has a cursor"
    missed = schedule.collapse(first, tx.now)
    tx.run("UPDATE armed_bots SET due_at = ?, owed_since = NULL WHERE bot_id = ?", missed.next_at, bot.id)
    return missed


def _admit_or_fail(tx: Transaction, run: BotRun, max_queued: int) -> None:
    try:
        tx.attempt(partial(_admit, run=run, max_queued=max_queued))
    except Aborted:
        raise
    except HubError as error:
        _fail(tx, run, error.code)
    except Exception:  # whatever is wrong with one bot, the others go on
        log.exception("admission failed", run=run.id)
        _fail(tx, run, Code.INTERNAL_ERROR)


def _fail(tx: Transaction, run: BotRun, code: Code) -> None:
    bot = records.of_revision(tx, run.revision_id)
    sql = "UPDATE bot_runs SET status = 'failed', reader_id = ?, details = NULL, error_code = ? WHERE id = ?"
    tx.run(sql, bot.owner_id, code.value, run.id)
    facts = {"bot": bot.name, "botId": bot.id, "runId": run.id, "status": "failed", "code": code.value}
    outbox.append(tx, "bot.admission-failed", bot.scope_id, bot.owner_id, None, None, **facts)


def _admit(tx: Transaction, run: BotRun, max_queued: int) -> None:
    bot = records.of_revision(tx, run.revision_id)
    arming.require_armed(tx, bot)
    cause = jsontext.decode(run.cause)
    plan = evolve(arming.plan_of(tx, bot), private=run.reader_id != EVERYONE, trigger=cause)
    arming.require_allowed(tx, bot, plan.skill)
    given = bot.work.input | {TRIGGER: cause | jsontext.decode(run.details or b"{}")}
    task = admission.admit(
        tx, plan, f"Bot {bot.name}", blobs.prepare(tx.folder, jsontext.encode(given)), max_queued
    )
    sql = "UPDATE bot_runs SET status = 'started', reader_id = ?, details = NULL, task_id = ? WHERE id = ?"
    tx.run(sql, task.reader_id, task.id, run.id)
    tasks.announce(tx, task, "bot.started", bot=bot.name, botId=bot.id, runId=run.id)
