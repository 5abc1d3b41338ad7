"""What every page needs: its stylesheet, its script, and the stream that tells it to look again."""

from functools import cache
from importlib.resources import files

from quart import Response

from hub.api import streams
from hub.console.pages import Page
from hub.console.visit import Visit
from hub.operations import events
from hub.operations.context import invoke
from store import jsontext

_STATIC = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}


def _static(name: str, media_type: str) -> Page:
    async def respond(visit: Visit) -> Response:
        content, etag = _content(name)
        headers = {"etag": etag, "cache-control": "no-cache"}
        if etag in visit.http.headers.get("if-none-match", ""):
            return Response(b"", 304, headers)
        return Response(content, 200, headers, mimetype=media_type)

    return Page(f"/static/{name}", respond, public=True)


@cache
def _content(name: str) -> tuple[bytes, str]:
    content = (files("hub.console") / "static" / name).read_bytes()
    return content, f'"{jsontext.sha256(content)[:32]}"'


async def _stream(visit: Visit) -> Response:
    """From now on. A page that connects reads the current state, so it needs no history."""
    page = await invoke(events.notifications, visit.context, {"limit": 1})
    return await streams.over_sse(visit.context, events.StreamQuery(page["replayWindow"]["maxCursor"]))


PAGES = [Page("/stream", _stream), *(_static(*each) for each in _STATIC.items())]
