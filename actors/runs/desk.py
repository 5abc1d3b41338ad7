"""The steps of the worker protocol that only a run has, and the hub's side of them."""

from base64 import b64encode
from typing import Protocol

import structlog
import trio
from attrs import evolve

from actors import bodies
from actors.upstream import patterns
from actors.writer import Writer
from store import blobs, jsontext
from store.assets import records as assets
from store.database import Reader
from store.errors import Code, HubError
from store.identity import policy, tokens
from store.identity.roles import TokenKind
from store.jsontext import JsonObject
from store.outcomes import Answered, Lost, Outcome, Refused
from store.registry import primitives
from store.runs import delivery, records, steps
from store.runs.delivery import Product
from store.runs.orders import RunOrder
from store.runs.steps import Step
from store.tasks import records as tasks
from store.tasks import settlement

log = structlog.get_logger()


class RunDesk(Protocol):
    async def brief(self, order: RunOrder) -> JsonObject:
        """The skill's revision with its files, and the run's input as text."""

    async def start(self, order: RunOrder) -> str:
        """The run's token, once the intent is durable. After a HubError, nothing may be started."""

    async def note(self, order: RunOrder, step: Step) -> None: ...


class HubRunDesk:
    def __init__(self, writer: Writer, db: Reader, input_life: int) -> None:
        self._writer = writer
        self._db = db
        self._input_life = input_life

    async def brief(self, order: RunOrder) -> JsonObject:
        return await bodies.query_in_thread(self._db.folder, _brief, order.task_id)

    async def start(self, order: RunOrder) -> str:
        token = tokens.mint(TokenKind.RUN)
        await self._writer.submit(steps.start, order.fence, token)
        return token

    async def note(self, order: RunOrder, step: Step) -> None:
        await self._writer.submit(steps.note, order.fence, step)

    async def settle(self, order: RunOrder, outcome: Outcome) -> bool:
        """A report that does not hold up fails the run."""
        masks = policy.of(self._db, tasks.get(self._db, order.task_id).scope_id).mask_patterns
        if isinstance(outcome, Answered):
            try:
                product = await trio.to_thread.run_sync(delivery.prepare, self._db.folder, order, outcome)
                if masks:
                    product = await trio.to_thread.run_sync(_masked, product, masks)
                return await self._writer.submit(delivery.deliver, order.fence, product, self._input_life)
            except HubError as error:
                if error.code is Code.STORE_UNAVAILABLE:
                    raise
                outcome = Refused(error)
            except Exception:  # nothing else would end an embedded run, or its token
                log.exception("report lost", task=order.task_id)
                outcome = Lost(HubError(Code.INTERNAL_ERROR, "The hub could not keep what it left."))
        if masks:  # an error may quote the harness
            outcome = await trio.to_thread.run_sync(patterns.mask, outcome, masks)
        return await self._writer.submit(settlement.report, order.fence, outcome, self._input_life)


def _brief(db: Reader, task_id: str) -> JsonObject:
    revision = assets.revision(db, records.get(db, task_id).revision_id)
    skill = assets.asset(db, revision.asset_id)
    files = [
        {
            "path": file.path,
            "base64": b64encode(data).decode(),
            "sha256": file.sha256,
            "executable": file.executable,
        }
        for file, data in zip(revision.files, primitives.contents(db, revision), strict=True)
    ]
    named = {"assetId": skill.id, "revision": revision.number, "kind": skill.kind, "name": skill.name}
    given = blobs.read(db.folder, tasks.input_of(db, tasks.get(db, task_id)))
    return {"skill": named | {"manifest": revision.manifest, "files": files}, "input": given.decode()}


def _masked(product: Product, masks: tuple[str, ...]) -> Product:
    """Only the answer: an output's bytes are what was hashed."""
    clean = patterns.mask(Answered(jsontext.encode({"answer": product.answer}), product.sanitized), masks)
    return evolve(product, answer=jsontext.decode(clean.result)["answer"], sanitized=clean.sanitized)
