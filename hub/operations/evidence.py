"""Reading what a call returned."""

from hub.operations.context import ById, Context
from hub.operations.replies import Download
from store import blobs
from store.jsontext import JsonObject
from store.materials import evidence


async def show_evidence(context: Context, request: ById) -> JsonObject:
    return evidence.view(context.db, evidence.readable(context.db, context.caller, request.id))


async def evidence_content(context: Context, request: ById) -> Download:
    found = evidence.readable(context.db, context.caller, request.id)
    return Download(blobs.find(context.db, found.sha256), "application/json")
