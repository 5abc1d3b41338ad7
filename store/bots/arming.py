"""Whether a bot could run, and keeping `armed_bots` in step with the state of its parts."""

from store.assets.records import Asset, Revision
from store.bots import records, triggers
from store.bots.records import Bot
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.runs import admission
from store.runs.admission import Plan
from store.signals import Due
from store.tasks import records as tasks
from store.tasks.records import Phase, Task


def plan_of(db: Reader, bot: Bot) -> Plan:
    work = bot.work
    skill = admission.skill_named(db, bot.scope_id, work.skill)
    return Plan(
        bot.owner_id,
        skill,
        tools=work.tools,
        confirmed=work.confirmed,
        runner=work.runner,
        worker=work.worker,
        private=work.private,
        input=work.input,
        triggered=True,
    )


def require_allowed(db: Reader, bot: Bot, skill: Asset) -> Revision:
    """The skill's revision in force, or else its newest, if that allows this kind of trigger."""
    revision = records.described_by(db, skill)
    if bot.trigger_kind not in revision.manifest["triggers"]:
        message = (
            f'{skill.name} does not allow this trigger. Add "{bot.trigger_kind}" to `triggers` '
            "in its skillpack.json, and import it again."
        )
        raise HubError(Code.SKILLPACK_CHECK_FAILED, message)
    return revision


def require_runnable(db: Reader, bot: Bot, *, once_approved: bool = False) -> None:
    """With `once_approved`, a skill that still waits for its own approval will do."""
    plan = plan_of(db, bot)
    revision = require_allowed(db, bot, plan.skill)
    admission.check(db, plan, revision if once_approved and plan.skill.state == "draft" else None)


def arm(tx: Transaction, part: Asset) -> None:
    """A schedule starts afresh: what fell due while the bot was off is not owed."""
    asset = records.part(tx, records.KIND, part)
    if asset.state != "running" or records.part(tx, triggers.KIND, part).state != "running":
        return
    require_runnable(tx, records.approved(tx, asset.id))
    trigger = records.trigger_of(tx, asset)
    schedule = trigger.schedule()
    due_at = schedule.after(tx.now) if schedule else None
    tx.insert("armed_bots", bot_id=asset.id, scope_id=asset.scope_id, due_at=due_at, source=trigger.source)
    tx.run("DELETE FROM orphaned_bots WHERE bot_id = ?", asset.id)
    if due_at:
        tx.signal(Due(due_at))


def disarm(tx: Transaction, part: Asset) -> None:
    """Its queued runs go too: they hold what the bot had confirmed in advance."""
    bot_id = records.part(tx, records.KIND, part).id
    error = HubError(Code.TASK_CANCELLED, "Its bot was stopped or replaced before it started.")
    sql = (
        "SELECT t.* FROM tasks t CROSS JOIN bot_runs ON task_id = t.id "
        "WHERE phase <> 'delivered' AND phase = 'queued' AND scope_id = ? AND bot_id = ?"
    )
    for task in tx.records(Task, sql, part.scope_id, bot_id):
        tasks.move(tx, task, Phase.CANCELLED, error=error)
    tx.run("DELETE FROM armed_bots WHERE bot_id = ?", bot_id)
    tx.run("DELETE FROM sightings WHERE bot_id = ?", bot_id)


def require_armed(db: Reader, bot: Bot) -> None:
    sql = "SELECT 1 FROM armed_bots CROSS JOIN assets ON id = bot_id WHERE bot_id = ? AND revision_id = ?"
    if not db.value(sql, bot.id, bot.revision_id):
        raise HubError(Code.STATE_CONFLICT, f"The bot {bot.name} is not running. Its owner activates it.")
