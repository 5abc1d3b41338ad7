"""What a bot's manifest says, and the record of each time that it was triggered."""

from typing import NamedTuple

from attrs import Factory, frozen

from store import jsontext, shapes
from store.assets import records as assets
from store.assets.records import Asset, Item, Revision
from store.bots import triggers
from store.bots.triggers import Trigger
from store.database import Reader, Transaction, cached
from store.errors import not_found
from store.identity.scopes import EVERYONE
from store.ids import new_id
from store.jsontext import JsonObject

KIND = "bot"


@frozen
class Channel:
    kind: str
    profile: str | None = None
    profile_digest: str | None = None


@frozen
class Work:
    skill: str
    channels: tuple[Channel, ...]
    input: JsonObject = Factory(dict)
    tools: tuple[str, ...] = ()
    confirmed: tuple[str, ...] = ()
    runner: str | None = None
    worker: str | None = None
    private: bool = False


@frozen
class Bot:
    """One revision of a bot. It runs as that revision's author."""

    id: str
    scope_id: str
    name: str
    revision_id: str
    owner_id: str
    trigger_kind: str
    work: Work

    @property
    def reader_id(self) -> str:
        return self.owner_id if self.work.private else EVERYONE


class BotRun(NamedTuple):
    """A row of `bot_runs`."""

    id: str
    bot_id: str
    revision_id: str
    reader_id: str
    status: str
    created_at: int
    cause: bytes
    details: bytes | None
    task_id: str | None = None
    error_code: str | None = None


def item(trigger: Item, work: Work) -> Item:
    """A bot shares its trigger's name and pins its content, so that neither changes under the other."""
    pinned = {"name": trigger.name, "kind": trigger.manifest["kind"], "sha256": trigger.sha256}
    manifest = {"schema": "hub-bot/1", "owner": trigger.manifest["owner"], "trigger": pinned}
    return Item(KIND, trigger.name, manifest | {"work": shapes.dump(work)})


def read(asset: Asset, revision: Revision) -> Bot:
    kind, work = revision.manifest["trigger"]["kind"], shapes.parse(Work, revision.manifest["work"])
    return Bot(asset.id, asset.scope_id, asset.name, revision.id, revision.author_id, kind, work)


@cached(keep=1000)
def of_revision(db: Reader, revision_id: str) -> Bot:
    revision = assets.revision(db, revision_id)
    return read(assets.asset(db, revision.asset_id), revision)


def approved(db: Reader, bot_id: str) -> Bot:
    return of_revision(db, db.value("SELECT revision_id FROM assets WHERE id = ?", bot_id))


def part(db: Reader, kind: str, of: Asset | Bot) -> Asset:
    """The trigger of a bot, or the bot of a trigger."""
    if found := assets.named(db, of.scope_id, kind, of.name):
        return found
    raise not_found(f"{kind} {of.name}")


def described_by(db: Reader, asset: Asset) -> Revision:
    """The revision in force, or else the newest."""
    newest = "SELECT id FROM revisions WHERE asset_id = ? ORDER BY number DESC"
    return assets.revision(db, asset.revision_id or db.value(newest, asset.id))


def trigger_of(db: Reader, bot: Asset | Bot) -> Trigger:
    return triggers.read(described_by(db, part(db, triggers.KIND, bot)))


def note_cause(
    tx: Transaction, bot: Bot, cause: JsonObject, details: JsonObject | None = None, *, private: bool = False
) -> BotRun:
    """A run that waits to be admitted."""
    run = BotRun(
        id=new_id("brn", tx.now),
        bot_id=bot.id,
        revision_id=bot.revision_id,
        reader_id=bot.owner_id if private else bot.reader_id,
        status="pending",
        created_at=tx.now,
        cause=jsontext.encode({"kind": bot.trigger_kind} | cause),
        details=jsontext.encode(details or {}),
    )
    tx.insert("bot_runs", **run._asdict())
    return run
