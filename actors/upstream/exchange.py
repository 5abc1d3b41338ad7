"""A caller's request from first byte to outcome, through any questions and a change of session."""

from collections.abc import Awaitable, Callable, Mapping

import msgspec
import trio
from trio.lowlevel import ParkingLot

from actors.executor import OnProgress, Target
from actors.upstream import messages
from actors.upstream.messages import Message, Stale
from actors.upstream.provider import Provider
from actors.upstream.session import MODERN, STOCK_ANSWERS, Request
from store.errors import HubError
from store.jsontext import JsonObject, Raw
from store.outcomes import Answered, Lost, Outcome, Question, Refused

MAX_ROUNDS = 32
_PAUSE_PER_ROUND = 0.05  # for a server that only says "not yet"


class _InputRequest(msgspec.Struct):
    method: str
    params: Raw = Raw(b"{}")


class _Result(msgspec.Struct, rename="camel"):
    """The members that say whether a modern result is final."""

    result_type: str = "complete"
    input_requests: dict[str, _InputRequest] | None = None
    request_state: str | None = None


_decode_result = msgspec.json.Decoder(_Result).decode


class UpstreamExchange:
    """Takes over a hold on `provider`. `acquire` gives a held successor if its session is gone."""

    def __init__(
        self, provider: Provider, request: Request, acquire: Callable[[Target], Awaitable[Provider]]
    ) -> None:
        self._provider: Provider | None = provider
        self._request: Request | None = request
        self._acquire: Callable[[Target], Awaitable[Provider]] | None = acquire
        self._target = request.target
        self._outcome: Outcome | None = None
        self._began = self._cancelled = False
        self._rounds = 0
        self._pause = 0.0
        self._continuation: JsonObject = {}  # what a modern server gets back along with the first params
        self._asked: dict[str, int | str | None] = {}  # open questions; an older server's have a request id
        self._answered: ParkingLot | None = None

    async def send(self, method: str, params: JsonObject, on_progress: OnProgress | None = None) -> None:
        self._method, self._params, self._on_progress = method, params, on_progress
        if self._request:
            self._request.send(method, params, on_progress)

    async def receive(self) -> Outcome | Question:
        while self._outcome is None:
            if (request := self._request) is None:
                await self._send_again()
                continue
            arrival = await request.next()
            if isinstance(arrival, Message):
                self._asked[key := str(arrival.id)] = arrival.id
                return Question({key: messages.as_object(arrival.params) or {}})
            self._began |= request.began
            self._asked.clear()
            self._drop_request()
            if isinstance(arrival, Stale):
                self._leave_session(arrival.error)
            elif not isinstance(arrival, Answered) or request.session.version != MODERN:
                self._settle(arrival)
            elif question := self._read_modern(arrival):
                return question
        return self._outcome

    async def answer(self, responses: Mapping[str, JsonObject]) -> None:
        self._reply(responses)

    async def cancel(self) -> None:
        self._cancelled = True
        self._reply({})
        if self._request and self._request.method and not self._request.ended:
            self._request.cancel()

    def close(self) -> None:
        if self._asked:
            self._reply({})
        self._drop_request()
        self._drop_provider()

    def _reply(self, responses: Mapping[str, JsonObject]) -> None:
        """Answer every open question, and withdraw from those that have no response."""
        for key, request_id in self._asked.items():
            response = responses.get(key, {"action": "cancel"})
            if self._request:
                self._request.session.tell(self._target, messages.encode(id=request_id, result=response))
            else:
                self._continuation.setdefault("inputResponses", {})[key] = response
        self._asked.clear()
        if self._answered is not None:
            self._answered.unpark_all()

    def _read_modern(self, answer: Answered) -> Question | None:
        """Settle on a final result, or prepare the next round."""
        try:
            result = _decode_result(answer.result)
        except msgspec.DecodeError:
            result = _Result("malformed")
        if result.result_type != "input_required":
            self._settle(answer if result.result_type == "complete" else messages.garbled(self._target))
            return None
        self._began, self._rounds = True, self._rounds + 1
        self._continuation = {} if result.request_state is None else {"requestState": result.request_state}
        questions = {}
        for key, wanted in (result.input_requests or {}).items():
            if wanted.method in STOCK_ANSWERS:
                self._continuation.setdefault("inputResponses", {})[key] = STOCK_ANSWERS[wanted.method]
            elif wanted.method == "elicitation/create":
                questions[key] = messages.as_object(wanted.params) or {}
            else:
                self._settle(
                    messages.garbled(self._target, "needs sampling or other help that the hub lacks")
                )
        if self._rounds > MAX_ROUNDS:
            self._settle(messages.garbled(self._target, f"asked for input more than {MAX_ROUNDS} times"))
        self._pause = 0 if questions else self._rounds * _PAUSE_PER_ROUND
        if self._outcome or self._cancelled or not questions:
            return None
        self._asked = dict.fromkeys(questions)
        return Question(questions)

    def _leave_session(self, error: HubError) -> None:
        assert self._provider
        self._provider.retire()
        self._drop_provider()
        # Once the server has worked on a request, only its own invitation to continue may be sent again.
        if not self._acquire or (self._began and not self._rounds):
            self._settle(Refused(error))

    async def _send_again(self) -> None:
        while self._asked:
            self._answered = ParkingLot()
            await self._answered.park()
        await trio.sleep(self._pause)
        try:
            if self._acquire and not self._provider and not self._cancelled:
                self._provider, self._acquire = await self._acquire(self._target), None
            if self._provider and not self._cancelled:
                self._request = await self._provider.session.reserve(self._target)
        except HubError as error:
            self._settle(Refused(error))
            return
        if self._request and not self._cancelled:
            self._request.send(self._method, self._params | self._continuation, self._on_progress)
        else:
            self._settle(Refused(messages.cancelled()))

    def _settle(self, outcome: Outcome) -> None:
        """After any sign of work, a refusal no longer proves that nothing ran."""
        self._outcome = Lost(outcome.error) if self._began and isinstance(outcome, Refused) else outcome

    def _drop_request(self) -> None:
        if self._request:
            self._request.close()
            self._request = None

    def _drop_provider(self) -> None:
        if self._provider:
            self._provider.release()
            self._provider = None
