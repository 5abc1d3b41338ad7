"""Where a run's result goes once it has ended. To add a channel, give it a line in `CHANNELS`."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from store import jsontext
from store.assets.records import Revision
from store.bots import deliveries, records
from store.bots.records import BotRun, Channel
from store.database import Reader, Transaction
from store.errors import HubError
from store.identity import scopes
from store.ids import rfc3339
from store.jsontext import JsonObject
from store.profiles import WEBHOOK, Profiles
from store.runs import records as runs
from store.tasks import records as tasks
from store.tasks.records import Task

EVENTS = "events"

# Runs in the transaction that ends the run, so it must not wait for anything.
Publish: TypeAlias = Callable[[Transaction, Channel, Task, JsonObject], None]


def _to_events(tx: Transaction, _channel: Channel, task: Task, result: JsonObject) -> None:
    """Any other end has a notification of its task already. A run that was only reconciled has no output."""
    if task.evidence_id:
        tasks.announce(tx, task, "bot.output", **result)


def _to_webhook(tx: Transaction, channel: Channel, task: Task, result: JsonObject) -> None:
    message = {
        "type": "bot.output" if task.evidence_id else f"task.{task.phase}",
        "timestamp": rfc3339(task.updated_at),
        "data": {"scope": scopes.get(tx, task.scope_id).name, "taskId": task.id, **result},
    }
    profile = channel.profile or "", channel.profile_digest or ""
    deliveries.enqueue(tx, result["runId"], *profile, jsontext.encode(message))


CHANNELS: Mapping[str, Publish] = {EVENTS: _to_events, WEBHOOK: _to_webhook}


def publish(tx: Transaction, task: Task) -> None:
    """A result names things and holds no body: whoever wants one asks for it with their own rights."""
    run = tx.record(BotRun, "SELECT * FROM bot_runs WHERE task_id = ?", task.id)
    if run is None:
        return
    bot = records.of_revision(tx, run.revision_id)
    result = {
        "bot": bot.name,
        "botId": bot.id,
        "runId": run.id,
        "status": task.phase,
        "code": task.error and jsontext.decode(task.error)["code"],
        "evidenceId": task.evidence_id,
        "artifacts": runs.artifacts(tx, task.id),
    }
    for channel in bot.work.channels:
        CHANNELS[channel.kind](tx, channel, task, result)


def review(db: Reader, revision: Revision) -> JsonObject:
    """For those who decide: the addresses that the digests in a bot's manifest stand for."""
    pinned = [channel for channel in revision.manifest["work"]["channels"] if "profileDigest" in channel]
    return {"webhooks": [_address(db, channel) for channel in pinned]} if pinned else {}


def _address(db: Reader, channel: JsonObject) -> JsonObject:
    try:
        url = Profiles(db.folder.profiles).approved(channel["profileDigest"]).url
    except HubError as error:
        return {"profile": channel["profile"], "error": error.message}
    return {"profile": channel["profile"], "url": url}
