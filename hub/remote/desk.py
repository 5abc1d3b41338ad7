"""The worker protocol, spoken to a hub over HTTP."""

import secrets
from collections.abc import Iterable, Mapping

import httpx2
import structlog
import trio

from actors.tasks.worker import Release
from hub.client import address, envelopes
from store import jsontext, shapes
from store.errors import Code, HubError
from store.jsontext import Json, JsonObject
from store.outcomes import Answered, Lost, Outcome, Question
from store.runs.orders import RunOrder
from store.runs.steps import Step
from store.tasks.leases import Order

_PATIENCE_SECONDS = 60
_ANSWERS_POLL_MS = 25_000
_RETRY_SECONDS = 1
_PASSING = (Code.HUB_UNREACHABLE, Code.STORE_UNAVAILABLE, Code.RATE_LIMITED)

log = structlog.get_logger()


class RemoteDesk:
    def __init__(self, http: httpx2.AsyncClient) -> None:
        self._http = http
        self._progress: dict[int, JsonObject] = {}  # the latest of each lease, sent with its next renewal

    async def claim(
        self, wait_ms: int, skip: Iterable[str], *, runs: bool
    ) -> tuple[Order | RunOrder | None, float]:
        """An order, if one came in time, and how many seconds a lease lasts."""
        reply = await self._post("claim", {"waitMs": wait_ms, "skip": list(skip), "runs": runs})
        found, seconds = reply["order"], reply["leaseMs"] / 1000
        if found is None:
            return None, seconds
        if runs:
            return shapes.parse(RunOrder, found), seconds
        found["arguments"]["inline"] = None
        return shapes.parse(Order, found), seconds

    async def renew(self, fences: Iterable[int], *, draining: bool) -> dict[int, HubError]:
        """The operations to stop, each with the reason."""
        held = [{"fence": fence, "progress": self._progress.pop(fence, None)} for fence in fences]
        reply = await self._post("renew", {"leases": held, "draining": draining})
        return {int(fence): HubError.from_json(error) for fence, error in reply["stop"].items()}

    async def release(self, order: Order) -> Release:
        reply = await self._insist("release", {"fence": order.fence})
        return Release(jsontext.encode(reply["arguments"]), reply["secret"])

    async def intent(self, order: Order) -> None:
        await self._insist("intent", {"fence": order.fence})

    def progress(self, order: Order, progress: JsonObject) -> None:
        self._progress[order.fence] = progress

    async def ask(self, order: Order, question: Question) -> Mapping[str, JsonObject]:
        """The wait is a series of short polls, so that neither a proxy's timeout nor a restart ends it."""
        asking = {"fence": order.fence, "requests": question.requests, "idempotencyKey": secrets.token_hex()}
        pending_ids = (await self._insist("ask", asking))["pendingInputIds"]
        poll = {"fence": order.fence, "pendingInputIds": pending_ids, "waitMs": _ANSWERS_POLL_MS}
        responses = None
        while responses is None:
            responses = (await self._insist("answers", poll))["responses"]
        return dict(zip(question.requests, responses, strict=True))

    async def brief(self, order: RunOrder) -> JsonObject:
        return dict(await self._insist("brief", {"fence": order.fence}))

    async def start(self, order: RunOrder) -> str:
        return str((await self._insist("start", {"fence": order.fence}))["token"])

    async def note(self, order: RunOrder, step: Step) -> None:
        await self._insist("note", {"fence": order.fence, "step": shapes.dump(step)})

    async def report(self, order: Order | RunOrder, outcome: Outcome) -> None:
        self._progress.pop(order.fence, None)
        if isinstance(outcome, Answered):
            told: JsonObject = {"result": outcome.result, "sanitized": outcome.sanitized}
        else:
            error = outcome.error
            failure = {"code": error.code, "message": error.message, "details": error.details}
            told = {"failure": failure | {"sent": isinstance(outcome, Lost)}}
        await self._insist("report", {"fence": order.fence} | told)

    async def _insist(self, step: str, body: JsonObject) -> Json:
        """Outlast a hub that is busy or restarts. Each of these steps is harmless to repeat."""
        cause = None
        while True:
            try:
                return await self._post(step, body)
            except HubError as error:
                if error.code not in _PASSING:
                    raise
                if error.message != cause:
                    cause = error.message
                    log.warning("trying again", step=step, fence=body["fence"], cause=cause)
            await trio.sleep(_RETRY_SECONDS)

    async def _post(self, step: str, body: JsonObject) -> Json:
        try:
            response = await self._http.post(
                f"/v1/leases/{step}", content=jsontext.encode(body), timeout=_PATIENCE_SECONDS
            )
        except httpx2.HTTPError as failure:
            message = f"The hub at {self._http.base_url} did not answer ({address.cause_of(failure)})."
            raise HubError(Code.HUB_UNREACHABLE, message) from None
        if response.is_success and "data" in (reply := envelopes.opened(response.content)):
            return reply["data"]
        raise envelopes.refusal(str(self._http.base_url), response.status_code, response.content)
