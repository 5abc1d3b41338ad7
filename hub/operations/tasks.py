"""Reading tasks and their results."""

from typing import Annotated, NotRequired, TypeAlias, TypedDict

from attrs import frozen
from msgspec import Meta

from hub.operations import calls
from hub.operations.calls import Call, Delivery, WaitMs
from hub.operations.context import ById, Context
from hub.operations.replies import Download, StoredJson
from store.jsontext import Raw
from store.shapes import Name, PageSize
from store.tasks import records, views
from store.tasks.records import SETTLED, Phase
from store.tasks.views import TaskDetail, TaskView

TaskId: TypeAlias = Annotated[str, Meta(pattern=r"^tsk_[0-9a-f]{25}\Z", description="a task's id")]


@frozen
class TaskFilter:
    phase: Phase | None = None
    before: TaskId | None = None  # the last task id of the page before
    limit: PageSize = 20
    scope: Name | None = None


@frozen
class ResultQuery:
    id: str
    wait_ms: WaitMs = 0
    scope: Name | None = None


class ResultIfAny(TypedDict):
    result: Raw | None
    sha256: NotRequired[str]
    sanitized: NotRequired[bool]


class TaskResult(TaskView, ResultIfAny):
    pass


async def list_tasks(context: Context, request: TaskFilter) -> list[TaskView]:
    return views.listed(
        context.db, context.caller, request.scope, request.phase, request.before, request.limit
    )


async def show_task(context: Context, request: ById) -> TaskDetail:
    return views.detail(context.db, records.readable(context.db, context.caller, request.id))


async def task_input(context: Context, request: ById) -> StoredJson:
    task = records.readable(context.db, context.caller, request.id)
    return Download(records.input_of(context.db, task), "application/json")


async def task_result(context: Context, request: ResultQuery) -> TaskResult:
    call = resume(context, request.id)
    async with calls.attending(context, call):
        task = await calls.wait(context, call.task_id, request.wait_ms)
        if task.evidence_id:
            delivery = await calls.answer(context, call, task)
        else:
            delivery, call.answered = None, task.phase in SETTLED
    return {**views.view(context.db, task), **result_if_any(delivery)}


def result_if_any(delivery: Delivery | None) -> ResultIfAny:
    if delivery is None:
        return {"result": None}
    return {"sha256": delivery.sha256, "sanitized": delivery.sanitized, "result": Raw(delivery.result)}


def resume(context: Context, task_id: str) -> Call:
    """Come back for a task's answer. Only its owner's getting it ends the wait for that answer."""
    task = records.readable(context.db, context.caller, task_id)
    return Call(task.id, writes=task.left_at is not None and task.principal_id == context.caller.id)
