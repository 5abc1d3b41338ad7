"""What a template may ask for: the reply of any GET route of the API, as the person who looks at the page."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from attrs import frozen

from actors import bodies
from hub.api.routes import all_routes
from hub.operations.context import Context, Operation, invoke
from hub.operations.replies import Download, Listing
from store import jsontext
from store.errors import Code, HubError
from store.identity.roles import Action
from store.jsontext import Json, Raw

PREVIEW_BYTES = 256 * 1024
_DEPTH = 4 * jsontext.MAX_DEPTH  # a reply nests what users sent inside its own levels


@frozen
class Preview:
    """Stored bytes, if they are text and short enough for a page."""

    size: int
    text: str | None = None
    absence: str = ""  # why there is no text


@frozen
class Reading:
    context: Context

    def for_templates(self) -> dict[str, Any]:
        return {"read": self.read, "peek": self.peek, "scopes": self.scopes}

    async def read(self, route: str, /, **fields: Json) -> Json:
        """Fields that are empty are left out, as a filter that nobody filled in."""
        given = {name: value for name, value in fields.items() if value}
        match reply := await invoke(_operations()[route], self.context, given, from_text=True):
            case Download():
                return await self._preview(reply)
            case Listing():
                return await _decoded(reply.json)
            case dict():
                unparsed = {name: value for name, value in reply.items() if is_too_long(value)}
                return await _decoded(jsontext.encode(reply | dict.fromkeys(unparsed))) | unparsed
            case _:
                return await _decoded(jsontext.encode(reply))

    async def peek(self, route: str, /, **fields: Json) -> Json:
        """Like `read`, but None for what this person cannot see."""
        try:
            return await self.read(route, **fields)
        except HubError as error:
            if error.code not in (Code.TARGET_NOT_FOUND, Code.FORBIDDEN_ACTION):
                raise
            return None

    def scopes(self, action: str = Action.READ) -> list[str]:
        """Where the person may do that. It decides what a page offers; the operation decides what is done."""
        return [scope.name for scope in self.context.caller.scopes(None, Action(action))]

    async def _preview(self, download: Download) -> Preview:
        blob = download.blob
        if blob.size > PREVIEW_BYTES:
            return Preview(blob.size, absence="It is too long to show here.")
        try:
            return Preview(blob.size, (await bodies.read(self.context.db.folder, blob)).decode("utf-8-sig"))
        except UnicodeDecodeError:
            return Preview(blob.size, absence="It is not text, so it is not shown here.")
        except HubError as error:
            return Preview(blob.size, absence=error.message)


def is_too_long(value: object) -> bool:
    """Stored JSON that no page shows, and that would stall the hub if it were parsed."""
    return isinstance(value, Raw) and len(value) > PREVIEW_BYTES


async def _decoded(text: bytes) -> Json:
    return await bodies.work_on(len(text), jsontext.decode, text, _DEPTH)


@cache
def _operations() -> Mapping[str, Operation]:
    return {route.path: route.operation for route in all_routes() if route.method == "GET"}
