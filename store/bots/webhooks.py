"""Events that another system posts for a bot, with the secret that its owner gave it."""

import secrets
from typing import NotRequired, TypedDict

from store import audit, jsontext
from store.bots import arming, inventory, records
from store.bots.records import Bot
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.identity.roles import Action
from store.jsontext import Json
from store.signals import Due


def mint() -> str:
    return f"hub_webhook_{secrets.token_urlsafe(32)}"


class WebhookSecret(TypedDict):
    """Where to post a bot's events, and the bearer for that. Both are shown once."""

    id: str
    name: str
    url: NotRequired[str]
    token: NotRequired[str]


def set_secret(tx: Transaction, caller: Caller, bot_id: str, secret: str) -> WebhookSecret:
    """Only its hash is kept, and the one before it stops working."""
    asset = inventory.readable(tx, caller, bot_id)
    caller.require(Action.MANAGE_OWN)
    caller.require(Action.RUN, asset.scope_id)
    if asset.owner_id != caller.id:
        raise HubError(Code.FORBIDDEN_ACTION, f"{asset.name} runs as its owner, so only they get its secret.")
    if asset.revision_id is None or records.trigger_of(tx, asset).event != "webhook":
        raise HubError(Code.STATE_CONFLICT, f"{asset.name} has no approved webhook trigger.")
    digest = jsontext.sha256(secret.encode())
    tx.run("INSERT OR REPLACE INTO webhook_secrets VALUES (?, ?, ?)", asset.id, caller.id, digest)
    audit.record(tx, caller, asset.scope_id, "bot.secret", asset.name)
    return {"id": asset.id, "name": asset.name}


def authenticate(db: Reader, bot_id: str, secret: str) -> Bot:
    """A bot that is absent and a secret that is wrong get the same answer."""
    if db.value(
        "SELECT 1 FROM webhook_secrets s JOIN assets a ON a.id = bot_id AND a.owner_id = s.owner_id "
        "WHERE bot_id = ? AND sha256 = ?",
        bot_id,
        jsontext.sha256(secret.encode()),
    ):
        bot = records.approved(db, bot_id)
        if records.trigger_of(db, bot).event == "webhook":
            return bot
    raise HubError(Code.UNAUTHENTICATED, "The webhook's secret is missing or wrong. Ask the bot's owner.")


class ReceivedEvent(TypedDict):
    runId: str
    deduplicated: bool


def receive(tx: Transaction, bot_id: str, secret: str, external_id: str, payload: Json) -> ReceivedEvent:
    bot, digest = authenticate(tx, bot_id, secret), jsontext.digest(payload)
    sql = "SELECT digest, run_id FROM webhook_events WHERE bot_id = ? AND external_id = ?"
    if earlier := tx.row(sql, bot_id, external_id):
        if earlier["digest"] != digest:
            message = "This externalId was used for another payload. Give each event an id of its own."
            raise HubError(Code.IDEMPOTENCY_MISMATCH, message)
        return {"runId": earlier["run_id"], "deduplicated": True}
    arming.require_armed(tx, bot)
    run = records.note_cause(tx, bot, {"event": "webhook"}, {"externalId": external_id, "payload": payload})
    tx.insert("webhook_events", bot_id=bot_id, external_id=external_id, digest=digest, run_id=run.id)
    tx.signal(Due(tx.now))
    return {"runId": run.id, "deduplicated": False}
