"""What each kind of asset does when it is proposed and approved. Every module here lists its `KINDS`."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module
from typing import NamedTuple

from attrs import frozen

from store.assets.records import Asset, Revision
from store.database import Reader, Transaction
from store.jsontext import JsonObject


class Reference(NamedTuple):
    """Another asset of the same scope."""

    kind: str
    name: str


@frozen
class Kind:
    name: str
    # Refuses a revision that could not take effect. It runs at the proposal, and again at the decision.
    check: Callable[[Transaction, Asset, Revision], None] = lambda *_: None
    # Makes an approved revision take effect, in the decision's transaction.
    apply: Callable[[Transaction, Asset, Revision], None] = lambda *_: None
    # Runs when the asset is disabled.
    stop: Callable[[Transaction, Asset], None] = lambda *_: None
    # Runs when the asset is activated.
    start: Callable[[Transaction, Asset], None] = lambda *_: None
    # What a revision references. Its request is blocked until each is approved, or is in the same set.
    needs: Callable[[Reader, Asset, Revision], Iterable[Reference]] = lambda *_: ()
    # The usernames that may see a revision's content, besides its author and administrators. None: the scope.
    readers: Callable[[Revision], Iterable[str] | None] = lambda _: None
    # What those who decide should know about a revision, beyond its content.
    explain: Callable[[Reader, Revision], Mapping[str, object]] = lambda *_: {}
    # The manifest that a request is compared with, where the approved revision is not the truth.
    in_force: Callable[[Reader, Asset, Revision], JsonObject] | None = None
    # Each approved revision stays `approved` until its applicant, who becomes the owner, activates it.
    needs_activation: bool = False
    # Disabling it is itself a change set.
    guard: bool = False
    # False for what is only ever changed: it is not shown as an asset, and cannot be disabled.
    listed: bool = True


@cache
def by_name() -> Mapping[str, Kind]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return {kind.name: kind for module in modules for kind in module.KINDS}


def of(asset: Asset) -> Kind:
    return by_name()[asset.kind]
