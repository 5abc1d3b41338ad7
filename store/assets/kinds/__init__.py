"""What each kind of asset does when it is proposed and approved. Every module here lists its `KINDS`."""

import pkgutil
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module

from attrs import frozen

from store.assets.records import Asset, Revision
from store.database import Transaction


@frozen
class Kind:
    name: str
    # Refuses a revision that could not take effect. It runs at the proposal, and again at the decision.
    check: Callable[[Transaction, Asset, Revision], None] = lambda *_: None
    # Makes an approved revision take effect, in the decision's transaction.
    apply: Callable[[Transaction, Asset, Revision], None] = lambda *_: None
    # Runs when the asset is disabled.
    stop: Callable[[Transaction, Asset], None] = lambda *_: None


@cache
def by_name() -> Mapping[str, Kind]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return {kind.name: kind for module in modules for kind in module.KINDS}
