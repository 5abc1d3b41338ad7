"""Proposing, activating and listing bots, and their runs."""

from typing import Annotated, TypedDict

from store import jsontext
from store.assets import changes, inventory
from store.assets import records as assets
from store.assets.changes import Proposal
from store.assets.inventory import AssetView
from store.assets.records import Asset
from store.bots import arming, deliveries, records, triggers
from store.bots.deliveries import WebhookDelivery
from store.bots.records import BotRun, Work
from store.bots.triggers import Trigger
from store.database import Reader, Transaction
from store.errors import Code, not_found
from store.identity.callers import Caller
from store.identity.roles import Action
from store.ids import Timestamp, rfc3339
from store.jsontext import JsonObject
from store.tasks import records as tasks
from store.tasks.records import Phase


class TriggerView(TypedDict):
    """With the fields that the trigger was proposed with."""

    id: str
    kind: str


class BotView(AssetView):
    trigger: Annotated[JsonObject, TriggerView]
    work: Annotated[JsonObject, Work] | None
    nextDueAt: Timestamp | None
    hasSecret: bool
    orphanedAt: Timestamp | None


class AdmissionFailure(TypedDict):
    code: str
    category: str


class BotRunView(TypedDict):
    id: str
    status: str
    createdAt: Timestamp
    trigger: JsonObject
    taskId: str | None
    phase: Annotated[str, Phase] | None
    error: AdmissionFailure | None
    deliveries: list[WebhookDelivery]


def propose(
    tx: Transaction, caller: Caller, scope_name: str | None, name: str, trigger: Trigger, work: Work
) -> Proposal:
    scope, first = caller.scope(scope_name, Action.PROPOSE), triggers.item(name, caller.name, trigger)
    return changes.propose(tx, caller, scope, f"Bot {name}", [first, records.item(first, work)])


def readable(db: Reader, caller: Caller, bot_id: str) -> Asset:
    asset = inventory.readable(db, caller, bot_id)
    if asset.kind != records.KIND:
        raise not_found("such bot")
    return asset


def activate(tx: Transaction, caller: Caller, bot_id: str) -> BotView:
    """The bot and its trigger at once. For a bot that is running, this tells why its admissions fail."""
    asset = readable(tx, caller, bot_id)
    for part in (asset, records.part(tx, triggers.KIND, asset)):
        inventory.switch(tx, caller, part.id, running=True)
    arming.require_runnable(tx, records.approved(tx, bot_id))
    return view(tx, caller, assets.asset(tx, bot_id))


def listed(db: Reader, caller: Caller, scope_name: str | None) -> list[BotView]:
    sql = "SELECT * FROM assets WHERE scope_id = ? AND kind = ? ORDER BY name"
    return [
        view(db, caller, asset)
        for scope in caller.scopes(scope_name)
        for asset in db.records(Asset, sql, scope.id, records.KIND)
    ]


def view(db: Reader, caller: Caller, asset: Asset) -> BotView:
    """A bot is only as far along as its trigger."""
    trigger, revision = records.part(db, triggers.KIND, asset), records.described_by(db, asset)
    said = records.described_by(db, trigger).manifest
    has_secret = "SELECT 1 FROM webhook_secrets WHERE bot_id = ? AND owner_id = ?"
    return {
        **inventory.view(db, asset),
        "state": trigger.state if asset.state == "running" else asset.state,
        "trigger": {"id": trigger.id, "kind": said["kind"], **said["on"]},
        "work": revision.manifest["work"] if inventory.may_see(caller, asset, revision) else None,
        "nextDueAt": rfc3339(db.value("SELECT due_at FROM armed_bots WHERE bot_id = ?", asset.id)),
        "hasSecret": bool(db.value(has_secret, asset.id, asset.owner_id)),
        "orphanedAt": rfc3339(db.value("SELECT since FROM orphaned_bots WHERE bot_id = ?", asset.id)),
    }


def runs(db: Reader, caller: Caller, bot_id: str, before: str | None, limit: int) -> list[BotRunView]:
    """Newest first. Whether a pending run will be private is not yet known, so only its owner sees it."""
    asset = readable(db, caller, bot_id)
    found = db.records(
        BotRun,
        "SELECT * FROM bot_runs INDEXED BY runs_by_reader "
        "WHERE bot_id = ?1 AND reader_id IN ('', ?2) AND (status <> 'pending' OR ?3) "
        "AND rowid < iif(?4 IS NULL, 1 << 62, (SELECT rowid FROM bot_runs WHERE id = ?4)) "
        "ORDER BY rowid DESC LIMIT ?5",
        asset.id,
        caller.id,
        caller.id == asset.owner_id,
        before,
        limit,
    )
    return [_run_view(db, run) for run in found]


def _run_view(db: Reader, run: BotRun) -> BotRunView:
    code = Code[run.error_code] if run.error_code else None
    return {
        "id": run.id,
        "status": run.status,
        "createdAt": rfc3339(run.created_at),
        "trigger": jsontext.decode(run.cause),
        "taskId": run.task_id,
        "phase": run.task_id and tasks.phase_of(db, run.task_id),
        "error": {"code": code.value, "category": code.category} if code else None,
        "deliveries": deliveries.of_run(db, run.id),
    }
