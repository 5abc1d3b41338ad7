"""The figures behind the charts of calls."""

from typing import Literal

from attrs import frozen

from actors.bodies import query_in_thread
from hub.operations.context import Context
from store.ids import DAY, HOUR
from store.shapes import Name
from store.tasks import figures
from store.tasks.figures import CallFigures

_SPANS = {"2h": 2 * HOUR, "24h": DAY, "6d": 6 * DAY}


@frozen
class FigureQuery:
    span: Literal["2h", "24h", "6d"] = "24h"
    scope: Name | None = None


async def call_figures(context: Context, request: FigureQuery) -> CallFigures:
    period = _SPANS[request.span] // figures.PERIODS
    return await query_in_thread(
        context.db.folder, figures.of_calls, context.caller, request.scope, context.hub.clock(), period
    )
