"""Reading what a call returned: a provider's evidence, or the receipt of a control tool."""

from hub.operations.context import ById, Context
from hub.operations.replies import Download
from store import blobs
from store.jsontext import JsonObject
from store.materials import control_receipts, evidence
from store.materials.evidence import Evidence
from store.receipts import ControlReceipt


async def show_evidence(context: Context, request: ById) -> JsonObject:
    found = _readable(context, request.id)
    return evidence.view(context.db, found) if isinstance(found, Evidence) else evidence.summary(found)


async def evidence_content(context: Context, request: ById) -> Download:
    found = _readable(context, request.id)
    return Download(blobs.find(context.db, found.sha256, found.task_id), "application/json")


def _readable(context: Context, evidence_id: str) -> Evidence | ControlReceipt:
    readable = control_receipts.readable if evidence_id.startswith("mcr_") else evidence.readable
    return readable(context.db, context.caller, evidence_id)
