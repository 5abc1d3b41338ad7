"""Replies and refusals as HTTP responses."""

from collections.abc import Mapping

from quart import Response

from hub import web
from hub.operations.replies import Listing
from store import jsontext
from store.errors import HubError
from store.jsontext import Json

_JSON_HEADERS = {"content-type": "application/json", "cache-control": "no-store"}
_LIST_HEADERS = {"cache-control": "private, no-cache", "vary": "Authorization"}


def data(reply: Json) -> Response:
    return _json(jsontext.encode({"data": reply}))


def listing(items: Listing[Json], if_none_match: str) -> Response:
    headers = _LIST_HEADERS | {"etag": f'"{items.etag}"'}
    if headers["etag"] in if_none_match:
        return Response(b"", 304, headers)
    return _json(b'{"data":%b}' % items.json, 200, headers)


def refusal(error: HubError) -> Response:
    return _json(jsontext.encode({"error": error.to_json()}), error.code.status, web.refusal_headers(error))


def _json(body: bytes, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(body, status, {**_JSON_HEADERS, **(headers or {})})
