"""Which operation answers which request. Every module here lists its `ROUTES`."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import Literal

from attrs import frozen

from hub.operations.context import Operation
from hub.settings import Settings


@frozen
class Route:
    """The operation's request is made of the path's `{fields}`, the query and, for a POST, the JSON body.

    What only HTTP can do, such as a stream, is a function of the same shape that returns a Quart response.
    """

    method: Literal["GET", "POST", "WEBSOCKET"]
    path: str
    operation: Operation
    # None: the body is not JSON, and the operation reads it from Quart's request.
    max_body: Callable[[Settings], int] | None = lambda settings: settings.max_body_bytes


def all_routes() -> list[Route]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return [route for module in modules for route in module.ROUTES]
