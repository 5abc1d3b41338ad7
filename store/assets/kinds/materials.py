"""Approved originals and published claims. Their readers ask for the asset's state, so nothing is applied."""

from store.assets.kinds import Kind, Reference
from store.assets.records import Asset, Revision
from store.database import Reader
from store.materials.records import Sort


def _cited_claims(db: Reader, asset: Asset, revision: Revision) -> list[Reference]:
    cited = (reference["id"] for reference in revision.manifest["cites"])
    return [Reference(asset.kind, claim_id) for claim_id in cited if claim_id.startswith("knr_")]


KINDS = [Kind(Sort.ORIGINAL.value), Kind(Sort.CLAIM.value, needs=_cited_claims)]
