"""Which bots a source's new bytes trigger, and how much each of them is told."""

from store.bots import records
from store.bots.records import Bot
from store.database import Reader, Transaction
from store.identity import callers, scopes
from store.identity.scopes import EVERYONE
from store.materials.records import Custody, Material
from store.providers import catalog
from store.runs import records as runs
from store.signals import Due


def notice(tx: Transaction, custody: Custody, provider_id: str, original: Material, *, first: bool) -> None:
    """`first`: whoever observed these bytes had no earlier revision of the source."""
    watching = tx.rows(
        "SELECT bot_id, source FROM armed_bots WHERE scope_id = ?1 AND source IS NOT NULL AND (source = ?2 "
        "OR substr(?2, 1, length(source) - 1) || '*' = source)",
        custody.scope_id,
        original.name,
    )
    if not watching or _by_a_bot(tx, custody):
        return
    for bot_id, watched in watching:
        bot = records.approved(tx, bot_id)
        readable = custody.reader_id in (EVERYONE, bot.owner_id)
        shared = custody.reader_id == EVERYONE or _could_read_the_same(tx, bot, custody)
        # Of someone else's private read, a bot learns only that the very source which it names has changed.
        if not readable and (not shared or watched.endswith("*")):
            continue
        if _is_news(tx, (bot_id, EVERYONE if shared else bot.owner_id, provider_id), original, first):
            details = {"source": original.name} | ({"original": original.reference} if readable else {})
            private = custody.reader_id == bot.owner_id
            records.note_cause(tx, bot, {"event": "source.changed"}, details, private=private)
            tx.signal(Due(tx.now))


def _by_a_bot(db: Reader, custody: Custody) -> bool:
    """Any bot, or two of them could keep each other going."""
    run = runs.of_task(db, custody.task_id) if custody.task_id else None
    return run is not None and db.value("SELECT 1 FROM bot_runs WHERE task_id = ?", run.task_id) is not None


def _could_read_the_same(db: Reader, bot: Bot, custody: Custody) -> bool:
    """Through a connector that shows everyone the same documents, and that the bot's owner may call."""
    owner, role = callers.name_of(db, bot.owner_id), callers.role_of(db, bot.owner_id, bot.scope_id)
    called = db.value("SELECT tool FROM tasks WHERE id = ?", custody.task_id)
    tool = catalog.running(db, scopes.get(db, bot.scope_id).tenant_id).get(called)
    return tool is not None and not custody.restricted and catalog.is_open_to(tool, owner, role)


def _is_news(tx: Transaction, view: tuple[str, str, str], original: Material, first: bool) -> bool:
    key = *view, original.name
    known = tx.value(
        "SELECT sha256 FROM sightings WHERE bot_id = ? AND reader_id = ? AND provider_id = ? AND name = ?",
        *key,
    )
    tx.run("INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?, ?)", *key, original.sha256)
    return known != original.sha256 if known else not first
