"""Reading what a call returned: a provider's evidence, or the receipt of a control tool.

The other kinds of material are read at the same addresses.
"""

from hub.operations import materials
from hub.operations.context import ById, Context
from hub.operations.replies import Download
from store import blobs
from store.materials import control_receipts, evidence
from store.materials.evidence import Evidence, EvidenceSummary, EvidenceView
from store.materials.listing import MaterialView
from store.receipts import ControlReceipt

_OTHER_MATERIALS = ("src_", "art_", "knr_", "snp_")


async def show_evidence(context: Context, request: ById) -> EvidenceView | MaterialView | EvidenceSummary:
    if request.id.startswith(_OTHER_MATERIALS):
        return await materials.show_material(context, materials.MaterialRequest(request.id))
    found = _readable(context, request.id)
    return evidence.view(context.db, found) if isinstance(found, Evidence) else evidence.summary(found)


async def evidence_content(context: Context, request: ById) -> Download:
    if request.id.startswith(_OTHER_MATERIALS):
        return await materials.material_content(context, materials.MaterialRequest(request.id))
    found = _readable(context, request.id)
    return Download(blobs.find(context.db, found.sha256, found.task_id), "application/json")


def _readable(context: Context, evidence_id: str) -> Evidence | ControlReceipt:
    readable = control_receipts.readable if evidence_id.startswith("mcr_") else evidence.readable
    return readable(context.db, context.caller, evidence_id)
