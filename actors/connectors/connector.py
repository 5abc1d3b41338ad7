"""What each connector offers, and the words that they share."""

from collections.abc import Sequence
from typing import Protocol

from actors.executor import Target
from store.errors import Code, HubError
from store.jsontext import JsonObject
from store.outcomes import Answered


class Connector(Protocol):
    @property
    def tools(self) -> Sequence[JsonObject]: ...

    async def check(self, target: Target) -> None:
        """Refuse a profile that cannot work, so that nobody is asked to approve it."""

    async def call(self, target: Target, tool: str, arguments: JsonObject) -> Answered:
        """The arguments have been checked against the tool's schema."""


def tool(name: str, description: str, required: Sequence[str] = (), **texts: str) -> JsonObject:
    """A read-only tool whose arguments are strings, each given with its description."""
    properties = {
        key: {"type": "string", "maxLength": 2000, "description": text} for key, text in texts.items()
    }
    schema = {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": {"readOnlyHint": True},
    }


def too_large(limit: int) -> HubError:
    return HubError(Code.RESULT_TOO_LARGE, f"The document is larger than {limit:,} bytes.", limitBytes=limit)
