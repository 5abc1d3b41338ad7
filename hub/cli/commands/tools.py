"""The catalog, calling a tool, and handing a call over."""

import click

from hub.cli import inputs, output, progress, results, waiting
from hub.cli.confirming import confirm_option, confirmed
from hub.cli.session import Session, with_session
from hub.client.runs import Runs
from hub.client.tasks import Tasks
from hub.client.tools import Tools
from store.errors import Code, HubError, not_found
from store.jsontext import Json, JsonObject

_GLANCE_MS = 1000

_key_option = click.option("--key", help="An idempotency key. A repeat with it gets the first answer.")


@click.command("tools")
@click.argument("name", required=False)
@with_session
def tools(session: Session, name: str | None) -> None:
    """List the tools that you may call, or show one."""
    catalog = Tools(session.client).list()
    if name is None:
        columns: output.Columns = {
            "name": "name",
            "effect": "effect",
            "confirm": "approval",
            "description": _summary,
        }
        session.table(catalog, columns, empty="No tools yet. Register a server with `hub provider add`.")
    elif tool := next((tool for tool in catalog if tool["name"] == name), None):
        session.show(tool, _describe)
    else:
        raise not_found(f"tool {name!r}")


@click.command("call")
@click.argument("tool")
@click.argument("source", metavar="[JSON]", default="{}")
@_key_option
@confirm_option
@waiting.wait_option
@with_session
def call(
    session: Session, tool: str, source: str, key: str | None, confirm: str | None, wait_ms: int
) -> None:
    """Call a tool and print its result.

    JSON is the arguments: an object, @FILE, or - for stdin. The command fails if the result has isError.
    """
    arguments, client = inputs.json_object(source), Tools(session.client)
    # For a person, a call that takes a while is followed as a task, to tell of its questions.
    first_ms = min(wait_ms, _GLANCE_MS) if inputs.at_terminal() and not session.json else wait_ms

    def send(confirmation: str | None) -> Json:
        with progress.working(f"Calling {tool}"):
            try:
                return client.call(tool, arguments, key=key, wait_ms=first_ms, confirmation=confirmation)
            except HubError as error:
                if error.code is not Code.UPSTREAM_TIMEOUT or first_ms == wait_ms:
                    raise
                return waiting.until_delivered(session.client, error.details["taskId"], wait_ms - first_ms)

    results.deliver(session, confirmed(send, arguments, confirm))


@click.command("submit")
@click.argument("tool")
@click.argument("source", metavar="[JSON]", default="{}")
@click.option("--skill", is_flag=True, help="TOOL names a skill to run, and JSON is its input.")
@click.option("--title", help="What it is for. [default: the tool's name]")
@click.option("--private", is_flag=True, help="Keep it from the others in the scope.")
@_key_option
@confirm_option
@with_session
def submit(
    session: Session,
    tool: str,
    source: str,
    skill: bool,
    title: str | None,
    private: bool,
    key: str | None,
    confirm: str | None,
) -> None:
    """Hand a call or a run over to the hub, without waiting.

    JSON is the arguments: an object, @FILE, or - for stdin.
    """
    given, tasks = inputs.json_object(source), Tasks(session.client)

    def send(confirmation: str | None) -> Json:
        if skill:
            return Runs(session.client).start(tool, title, input=given, idempotencyKey=key, private=private)
        return tasks.submit(title or tool, tool, given, key=key, private=private, confirmation=confirmation)

    reply = confirmed(send, given, confirm)
    session.report(reply, f"Accepted. Get its result with `hub task result {reply['taskId']}`.")


def _summary(tool: JsonObject) -> str:
    return str(tool.get("description") or "").strip().partition("\n")[0]


def _describe(tool: JsonObject) -> None:
    output.details({key: tool.get(key) for key in ("name", "title", "effect", "minimumRole", "approval")})
    output.say(f"\n{tool.get('description') or 'No description.'}\n\nArguments:")
    output.as_json(tool["inputSchema"])
