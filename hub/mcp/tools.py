"""tools/list and tools/call."""

from functools import partial

from actors import traces
from hub import web
from hub.mcp import elicitation, following, headers, keys, pages, results
from hub.mcp.control import CONTROLS, Control
from hub.mcp.definitions import Dialect, dialect_of
from hub.mcp.exchange import Exchange
from hub.mcp.pages import Entries
from hub.operations import control as control_calls
from hub.operations.context import signature_of
from hub.operations.control import Recorded
from store import jsontext
from store.database import Reader, cached
from store.errors import HubError, not_found
from store.identity.callers import Caller
from store.jsontext import Bulk, Raw
from store.providers import catalog
from store.providers.pinned import CALL_TOOL, Tool


@cached(*catalog.TABLES, keep=256)
def listed(db: Reader, caller: Caller, dialect: Dialect) -> Entries:
    # A space sorts first, so the hub's own tools are on the first page.
    own = {
        f" {name}": jsontext.encode(each.definition)
        for name, each in CONTROLS.items()
        if each.is_open_to(caller)
    }
    provided = {tool.name: _encoded(db, tool, dialect) for tool in catalog.visible(db, caller, None)}
    return Entries.of(own | provided)


async def list_tools(exchange: Exchange) -> None:
    entries = listed(exchange.context.db, exchange.context.caller, dialect_of(exchange))
    await pages.reply(exchange, "tools", *entries.after(pages.cursor_of(exchange)))


async def call_tool(exchange: Exchange) -> None:
    name, arguments = exchange.request.text("name"), exchange.request.arguments
    traces.adopt(exchange.request.meta.get("traceparent"))
    try:
        if control := CONTROLS.get(name):
            await _call_control(exchange, control, arguments)
        else:
            await _call_provider(exchange, name, arguments)
    except HubError as error:
        await refuse(exchange, error)


async def refuse(exchange: Exchange, error: HubError) -> None:
    await exchange.reply(results.refusal(error, exchange.call, keys.to_echo(exchange)))


async def _call_provider(exchange: Exchange, name: str, arguments: Bulk) -> None:
    context, client = exchange.context, exchange.client
    tool = catalog.callable_tool(context.db, context.caller, None, name)
    if tool.method != CALL_TOOL:
        raise not_found(f"tool {name[:100]!r}")
    if client.modern:
        headers.check_mirrors(context.db, exchange.outlet, tool, arguments)
    await following.follow(exchange, name, arguments, partial(results.of_tool, client=client))


async def _call_control(exchange: Exchange, control: Control, given: Bulk) -> None:
    arguments = await web.parse_bulk(exchange.context.hub, given, signature_of(control.operation).bulk)
    exchange.key_argument = arguments.get("idempotencyKey")
    fields, key = control.fields(arguments), keys.checked(exchange)

    async def run(confirmation: str | None) -> Recorded:
        confirms = confirmation and "confirmation" in control.request_schema["properties"]
        request = fields | ({"confirmation": confirmation} if confirms else {})
        return await exchange.outlet.while_connected(
            partial(
                control_calls.run,
                exchange.context,
                control.name,
                control.operation,
                control.action,
                request,
                key,
            )
        )

    recorded = await elicitation.confirming(exchange, await elicitation.state_of(exchange), run)
    receipt = recorded.receipt
    meta = {keys.IN_META: receipt.key, "hub/evidenceId": receipt.id}
    # Some harnesses show their model only the text, and others only the structured content.
    await exchange.reply(
        {
            "content": [results.text(recorded.reply.decode())],
            "structuredContent": Raw(recorded.reply),
            "isError": False,
            "_meta": meta | ({"hub/taskId": receipt.task_id} if receipt.task_id else {}),
        }
    )


@cached()
def _encoded(db: Reader, tool: Tool, dialect: Dialect) -> bytes:
    return jsontext.encode(dialect.fit(tool.definition) | {"name": tool.name})
