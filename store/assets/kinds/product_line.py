"""A product line takes its members with it. They may be hooks, so removing one needs a decision."""

from store.assets.kinds import Kind
from store.registry import product_lines
from store.registry.primitives import PRODUCT_LINE

KINDS = [
    Kind(
        PRODUCT_LINE,
        apply=product_lines.update,
        stop=product_lines.hide,
        start=product_lines.restore,
        guard=True,
    )
]
