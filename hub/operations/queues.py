"""The work queues, and assigning a task."""

from datetime import datetime
from typing import Annotated

from attrs import frozen
from msgspec import Meta

from hub.operations.context import Context, InScope
from store.errors import Code, HubError
from store.identity.policy import Bucket
from store.ids import instant_of
from store.queues import views
from store.queues.views import Dismissal, QueueItem, QueueView
from store.shapes import Name, PageSize
from store.tasks import assignments
from store.tasks.assignments import AssignedTask

_PLAUSIBLE_YEARS = range(2000, 3000)


@frozen
class QueueQuery:
    queue: Bucket
    group: Name | None = None
    after: (
        Annotated[str, Meta(pattern=r"^[0-9]{1,15}\.\w{1,64}\Z", description="an item's position")] | None
    ) = None
    limit: PageSize = 20
    scope: Name | None = None


@frozen
class Assignment:
    id: str
    assignee: Name | None = None
    due_at: Annotated[datetime, Meta(tz=True)] | None = None
    scope: Name | None = None


async def work_queues(context: Context, request: InScope) -> dict[Bucket, QueueView]:
    hub = context.hub
    return views.summary(hub.db, context.caller, request.scope, hub.clock(), hub.settings.worker_silence)


async def queue_items(context: Context, request: QueueQuery) -> list[QueueItem]:
    return views.items(
        context.db,
        context.caller,
        request.scope,
        context.hub.clock(),
        context.hub.settings.worker_silence,
        request.queue,
        request.group,
        request.after,
        request.limit,
    )


async def dismiss_exceptions(context: Context, request: InScope) -> Dismissal:
    return await context.write(views.dismiss_exceptions, request.scope)


async def assign(context: Context, request: Assignment) -> AssignedTask:
    if request.due_at and request.due_at.year not in _PLAUSIBLE_YEARS:
        raise HubError(Code.INVALID_PAYLOAD, "dueAt must lie between the years 2000 and 2999.")
    due_at = instant_of(request.due_at) if request.due_at else None
    return await context.write(assignments.assign, request.id, request.assignee, due_at)
