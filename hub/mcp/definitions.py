"""A provider's tool as one client can take it. The approved definition itself never changes."""

from attrs import frozen

from hub.mcp.exchange import Exchange
from store.jsontext import JsonObject

# These drop a tool that is off the specification's types, and most of them the whole list with it.
_STRICT_AGENTS = (
    "node",  # the TypeScript SDK, and Gemini CLI
    "claude-code",
    "opencode",
)
_PYTHON_SDK = "mcp"  # its name for itself; its user agent is that of any script


@frozen
class Dialect:
    modern: bool
    strict: bool = False

    def fit(self, approved: JsonObject) -> JsonObject:
        definition = dict(approved)
        output = definition.get("outputSchema")
        if not self.modern and isinstance(output, dict) and output.get("type") != "object":
            del definition["outputSchema"]  # older revisions describe only objects
        if self.strict:
            definition = {key: value for key, value in definition.items() if value is not None}
            definition["inputSchema"] = _spelled_out(definition["inputSchema"])
        return definition


def dialect_of(exchange: Exchange) -> Dialect:
    client, agent = exchange.client, exchange.outlet.header(b"user-agent").partition("/")[0]
    return Dialect(client.modern, agent in _STRICT_AGENTS or client.name == _PYTHON_SDK)


def _spelled_out(schema: JsonObject) -> JsonObject:
    """It takes the same arguments, since those are always an object."""
    whole = schema | {"type": "object"}
    if properties := schema.get("properties"):
        whole["properties"] = {
            name: {} if inner is True else {"not": {}} if inner is False else inner
            for name, inner in properties.items()
        }
    return whole
