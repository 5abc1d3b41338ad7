"""Approved originals and published claims. Their readers ask for the asset's state, so nothing is applied."""

from store.assets.kinds import Kind
from store.materials.records import Sort

KINDS = [Kind(Sort.ORIGINAL.value), Kind(Sort.CLAIM.value)]
