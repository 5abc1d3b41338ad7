"""Running an approved skill on a schedule or on an event."""

import re

import click

from hub.cli import inputs, output
from hub.cli.session import Session, shown_once, with_session
from hub.client.bots import Bots
from store.jsontext import Json, JsonObject

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}

bot = click.Group("bot", help="Run skills on a schedule or on an event.")


def _seconds(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    span = re.fullmatch(r"([0-9]{1,9}) ?([smhd])", text.strip())
    if span is None or (seconds := int(span[1]) * _SECONDS[span[2]]) < 60:
        raise click.BadParameter("Give a minute or more, such as 90s, 15m, 6h or 1d.")
    return seconds


@click.command("bot add")
@click.argument("name")
@click.option("--skill", metavar="NAME", help="[default: the bot's name]")
@click.option("--every", metavar="SPAN", callback=_seconds, help="An interval, such as 15m, 6h or 1d.")
@click.option("--cron", metavar="FIELDS", help='Five cron fields, such as "0 9 * * mon-fri".')
@click.option("--time-zone", metavar="ZONE", help="For --cron, such as Europe/Berlin. [default: UTC]")
@click.option("--on-webhook", is_flag=True, help="Run when another system posts an event.")
@click.option("--on-change", metavar="SOURCE", help="Run when this source changes. It may end in *.")
@click.option("--input", "given", metavar="JSON", help="The skill's input: JSON, @FILE or - for stdin.")
@click.option("--tool", "tools", metavar="NAME", multiple=True, help="Allow only these tools.")
@click.option("--confirm", "confirmed", metavar="TOOL", multiple=True, help="Confirm its calls in advance.")
@click.option("--post-to", "webhooks", metavar="PROFILE", multiple=True, help="A webhook for the results.")
@click.option("--runner", metavar="NAME", help="The runner profile.")
@click.option("--worker", metavar="NAME", help="A remote worker to run on.")
@click.option("--private", is_flag=True, help="Only you can read its runs.")
@with_session
def add(
    session: Session,
    name: str,
    skill: str | None,
    every: int | None,
    cron: str | None,
    time_zone: str | None,
    on_webhook: bool,
    on_change: str | None,
    given: str | None,
    **work: Json,
) -> None:
    """Propose a bot that runs as you, or a new revision of one."""
    if sum(map(bool, (every, cron, on_webhook, on_change))) != 1:
        raise click.UsageError("Give one of --every, --cron, --on-webhook and --on-change.")
    event = "webhook" if on_webhook else "source.changed" if on_change else None
    trigger = {
        "everySeconds": every,
        "cron": cron,
        "timeZone": time_zone,
        "event": event,
        "source": on_change,
    }
    work["input"] = inputs.json_object(given) if given else None
    proposal = Bots(session.client).add(name, skill or name, trigger, **work)
    approval, then = proposal["approvalId"], f"you run `hub bot activate {name}`"
    if proposal["deduplicated"]:
        session.report(proposal, f"This is what {approval} already proposed. Once it is approved, {then}.")
    else:
        text = f"{name} waits for approval. An administrator runs `hub approve {approval}`, and then {then}."
        session.report(proposal, text)


@click.command("bot list")
@with_session
def list_bots(session: Session) -> None:
    """List the bots, and when each runs next."""
    columns: output.Columns = {
        **{key: key for key in ("name", "state", "scope", "owner")},
        "skill": lambda each: each["work"] and each["work"]["skill"],
        "trigger": lambda each: _in_words(each["trigger"]),
        "next": "nextDueAt",
    }
    session.table(Bots(session.client).list(), columns, empty="No bots. Run `hub bot add`.")


@click.command("bot activate")
@click.argument("name")
@with_session
def activate(session: Session, name: str) -> None:
    """Start an approved bot of yours, or learn why it cannot run."""
    started = Bots(session.client).activate(name)
    text = f"{name} is running."
    if started["nextDueAt"]:
        text += f" It is next due at {started['nextDueAt']}."
    elif started["trigger"].get("event") == "webhook" and not started["hasSecret"]:
        text += f" Get its webhook's address and secret with `hub bot secret {name}`."
    session.report(started, text)


@click.command("bot disable")
@click.argument("name")
@with_session
def disable(session: Session, name: str) -> None:
    """Stop triggering a bot. Runs that have started go on."""
    session.report(Bots(session.client).disable(name), f"{name} is disabled.")


@click.command("bot secret")
@click.argument("name")
@with_session
def secret(session: Session, name: str) -> None:
    """Print a new secret for a bot's webhook. The old one stops working."""
    reply = Bots(session.client).renew_secret(name)
    session.report(reply, shown_once(reply, undo=f"hub bot secret {name}"))
    output.note(f"It is shown only now. Post events to {reply['url']} with it as the bearer token.")


@click.command("bot runs")
@click.argument("name")
@click.option("--limit", type=click.IntRange(1, 100), help="[default: 20]")
@click.option("--before", metavar="ID", help="Only runs older than this one.")
@with_session
def runs(session: Session, name: str, limit: int | None, before: str | None) -> None:
    """List a bot's runs, newest first, with those that could not start."""
    columns: output.Columns = {
        "id": "id",
        "at": "createdAt",
        "status": lambda run: run["phase"] or (run["error"]["code"] if run["error"] else run["status"]),
        "task": "taskId",
        "skipped": lambda run: run["trigger"].get("skippedOccurrences"),
        "posted": lambda run: [delivery["status"] for delivery in run["deliveries"]],
    }
    found = Bots(session.client).runs(name, before=before, limit=limit)
    session.table(found, columns, empty=f"{name} has no runs that you can see.")


def _in_words(trigger: JsonObject) -> str:
    if "cron" in trigger:
        return f"{trigger['cron']} ({trigger.get('timeZone', 'UTC')})"
    if seconds := trigger.get("everySeconds"):
        unit = max((unit for unit in _SECONDS if seconds % _SECONDS[unit] == 0), key=_SECONDS.__getitem__)
        return f"every {seconds // _SECONDS[unit]}{unit}"
    return f"change of {trigger['source']}" if "source" in trigger else "webhook"
