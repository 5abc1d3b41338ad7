"""Outcomes as MCP results. An upstream's result is fitted to the client's revision; its evidence never changes."""

import msgspec

from hub.mcp import keys
from hub.mcp.clients import OLDEST, Client
from hub.operations.calls import Call, Delivery
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import JsonObject, Raw, members, opens_with

_JOINED = "This repeats an earlier call whose answer never arrived, so it was not sent again."
_OF_THE_HOP = ("resultType", "ttlMs", "cacheScope")  # what the upstream said to the hub, not to the client
_RESERVED_META = ("hub/", "io.modelcontextprotocol/")

_items = msgspec.json.Decoder(list[Raw]).decode


def forwarded(delivery: Delivery, call: Call) -> JsonObject:
    """The members stay encoded, so nothing in them is lost and a large one costs only a copy."""
    result: JsonObject = members(delivery.result)
    for member in _OF_THE_HOP:
        result.pop(member, None)
    meta = meta_of(call) | {"hub/evidenceId": delivery.evidence_id}
    if "_meta" in result and opens_with(theirs := result["_meta"], b"{"):
        meta |= {key: value for key, value in members(theirs).items() if not key.startswith(_RESERVED_META)}
    result["_meta"] = meta
    return result


def of_tool(delivery: Delivery, call: Call, client: Client) -> JsonObject:
    result = forwarded(delivery, call)
    content = result.setdefault("content", Raw(b"[]"))
    if (call.joined or client.revision == OLDEST) and opens_with(content, b"["):
        blocks = [_without_link(block) if client.revision == OLDEST else block for block in _items(content)]
        result["content"] = [text(f"{_JOINED} Its outcome:"), *blocks] if call.joined else blocks
    if not client.modern and not opens_with(structured := result.get("structuredContent", Raw(b"{}")), b"{"):
        result["structuredContent"] = {"result": structured}  # older revisions allow only an object
    return result


def refusal(error: HubError, call: Call | None, key: str | None = None) -> JsonObject:
    """A result rather than a protocol error, so that the model sees it and can act on it."""
    words = f"{error.shown_code}: {error.message}"
    if call and call.joined:
        words += f" {_JOINED}"
    if call and error.code is Code.UPSTREAM_TIMEOUT and error.details.get("phase") != "failed":
        words += f' Call hub.task_result with taskId "{call.task_id}", not this tool again.'
    meta: JsonObject = {"hub/error": error.to_json()}
    if call:
        meta |= meta_of(call)
    elif key:
        meta[keys.IN_META] = key
    return {"content": [text(words)], "isError": True, "_meta": meta}


def text(words: str) -> JsonObject:
    return {"type": "text", "text": words}


def meta_of(call: Call) -> JsonObject:
    meta: JsonObject = {"hub/taskId": call.task_id}
    if call.key:
        meta[keys.IN_META] = call.key
    if call.deduplicated:
        meta["hub/deduplicated"] = True
    return meta


def _without_link(block: Raw) -> Raw | JsonObject:
    """The oldest revision has no resource links, so its clients get one as text."""
    is_link = opens_with(block, b"{") and bytes(members(block).get("type", b"")) == b'"resource_link"'
    return text(jsontext.encode(block).decode()) if is_link else block
