"""Takes an operation past its hooks. They run here, on the hub, whichever worker holds the lease."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

import outcome
import structlog
import trio

from actors import bodies
from actors.handlers import Block, Handler, Handlers
from actors.handlers import Verdict as HandlerVerdict
from actors.writer import Writer
from store.database import Reader
from store.errors import Code, HubError
from store.hooks import gates, manifests, plans, subjects, verdicts
from store.hooks.gates import Judgment
from store.hooks.manifests import Hook
from store.hooks.plans import Stage
from store.hooks.points import Point
from store.hooks.subjects import Line, Source
from store.hooks.verdicts import Verdict
from store.jsontext import JsonObject, Raw
from store.materials import readings
from store.outcomes import Answered
from store.providers.pinned import Tool
from store.tasks import records
from store.tasks.leases import Order
from store.tasks.records import Task
from store.tasks.settlement import Result, Withheld

_TRIALS_AT_ONCE = 2

T = TypeVar("T")

log = structlog.get_logger()


class Guard:
    def __init__(
        self, writer: Writer, db: Reader, seconds: float, memory_bytes: int, input_life: int
    ) -> None:
        self._writer = writer
        self._db = db
        self._new_handlers = partial(
            Handlers, hidden=[db.folder.path], seconds=seconds, memory_bytes=memory_bytes
        )
        self._handlers = self._new_handlers()
        self._input_life = input_life
        self._trials = trio.CapacityLimiter(_TRIALS_AT_ONCE)

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        await self._handlers.run(task_status)

    async def intend(self, order: Order) -> None:
        """Commit the intent if every hook before it passes, and else raise the refusal."""
        while True:
            stages = plans.of(self._db, order.revision_id, order.name).before
            judgment = Judgment(stages)
            if stages:
                judgment = await self._judge(
                    order, stages, await bodies.read(self._db.folder, order.arguments)
                )
            try:
                refusal = await self._writer.submit(gates.intend, order, judgment, self._input_life)
            except gates.Outdated:
                continue
            if refusal:
                raise refusal
            return

    async def report(self, order: Order, answered: Answered) -> bool:
        """Settle with the result, and tell whether that counted. A result that does not pass is never stored."""
        while True:
            stages = plans.of(self._db, order.revision_id, order.name).after
            judgment = await self._judge(order, stages, answered.result) if stages else Judgment(stages)
            answer = Withheld(judgment.refusal) if judgment.refusal else await self._storable(order, answered)
            try:
                return await self._writer.submit(gates.report, order, judgment, answer, self._input_life)
            except gates.Outdated:
                continue

    async def try_out(self, handler: Handler, event: JsonObject) -> HandlerVerdict:
        return await self._apart(lambda handlers: handlers.judge(handler, event))

    async def require_loadable(self, handler: Handler) -> None:
        await self._apart(lambda handlers: handlers.load(handler))

    async def _apart(self, use: Callable[[Handlers], Awaitable[T]]) -> T:
        """For a handler that nobody has approved. Its process is its own, so it displaces no hook's."""
        async with self._trials, trio.open_nursery() as nursery:
            handlers = self._new_handlers()
            await nursery.start(handlers.run)
            said = await outcome.acapture(use, handlers)
            nursery.cancel_scope.cancel()
        return said.unwrap()

    async def _storable(self, order: Order, answered: Answered) -> Result:
        folder, document = self._db.folder, None
        if readings.by_connector(self._db, order.revision_id):
            document = await bodies.work_on(len(answered.result), readings.prepare, folder, answered.result)
        return Result(await bodies.prepare(folder, answered.result), answered.sanitized, document)

    async def _judge(self, order: Order, stages: tuple[Stage, ...], body: bytes) -> Judgment:
        """`body` is the arguments, or the result."""
        task = records.get(self._db, order.task_id)
        tool = plans.of(self._db, order.revision_id, order.name).tool
        given: list[Verdict] = []
        for stage in stages:
            try:
                read, lines = await self._subjects(stage, order, tool, body)
            except HubError as error:
                message = f"{error.message} Nothing was sent."
                return Judgment(stages, tuple(given), HubError(error.code, message, event=stage.point))
            given += await self._until_one_objects(stage, task, tool, read, lines)
            if given and given[-1].decision != "pass":
                return Judgment(stages, tuple(given), verdicts.refusal(task, given[-1]))
        return Judgment(stages, tuple(given))

    async def _subjects(
        self, stage: Stage, order: Order, tool: Tool, body: bytes
    ) -> tuple[Source | None, list[Line]]:
        if not stage.point.verifies:
            field = "result" if stage.point is Point.AFTER_RESULT else "input"
            return None, [(None, {field: Raw(body), "operationId": order.operation_id})]
        read = None
        if stage.original:
            read = subjects.source(self._db, tool.provider.scope_id, stage.original, stage.point)
        return read, await bodies.work_on(len(body), subjects.mapped, stage.point, tool, body, read)

    async def _until_one_objects(
        self, stage: Stage, task: Task, tool: Tool, read: Source | None, lines: list[Line]
    ) -> list[Verdict]:
        provider, sha256 = tool.provider, read.sha256 if read else task.input_sha256
        binding = subjects.binding(self._db, tool, read, task.input_revision_id)
        given: list[Verdict] = []
        for line, subject in lines:
            if stage.host_policy:
                passed = Verdict(stage.host_policy, stage.point, line, sha256)
                if breach := subjects.breach(provider.declaration, subject):
                    return [*given, passed._replace(decision="block", code=breach[0], facts=breach[1])]
                given.append(passed)
            event = {"event": stage.point.value, "binding": binding, "subject": subject}
            for hook in stage.hooks:
                given.append(await self._ask(hook, event, Verdict(hook.rule, stage.point, line, sha256)))
                if given[-1].decision != "pass":
                    return given
        return given

    async def _ask(self, hook: Hook, event: JsonObject, passed: Verdict) -> Verdict:
        try:
            source = manifests.handler_source(self._db, hook.handler_sha256)
            said = await self._handlers.judge(
                Handler(hook.manifest.language, source, hook.handler_sha256), event
            )
        except HubError as error:
            log.warning("hook failed", hook=hook.rule.name, code=error.code, cause=error.message)
            # What a failing handler prints or raises may quote the result that it was to keep back.
            quotes_result = passed.point is Point.AFTER_RESULT and error.code is Code.HOOK_FAILED
            cause = "Its handler gave no verdict; the hub's log says why." if quotes_result else error.message
            return passed._replace(decision="failed", code=error.code.value, facts={"cause": cause})
        if isinstance(said, Block):
            return passed._replace(decision="block", code=said.code, facts=said.facts)
        return passed
