"""Asking the client's user: to confirm a call, or to answer an upstream's question.

In 2026-07-28 the question is a result, and the client repeats its request with the answer. Before that it is a
request on the call's event stream, and the answer comes in another POST.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Literal, TypeVar

import msgspec
import trio
from attrs import Factory, frozen

from actors import bodies
from hub.mcp.exchange import Exchange
from hub.mcp.jsonrpc import INVALID_PARAMS, RpcError
from hub.operations import confirmations, steering
from hub.operations.calls import Call
from hub.operations.context import ById, Context
from hub.operations.steering import TaskInput
from store import hidden, jsontext, shapes
from store.errors import Code, HubError
from store.jsontext import Json, JsonObject, Raw
from store.tasks import inputs
from store.tasks.inputs import PendingInput

T = TypeVar("T")

_ELICIT = "elicitation/create"
_CONFIRM = "confirm"
_PATIENCE_SECONDS = 300
_SHOWN_CHARACTERS = 4000
_ALREADY_SETTLED = (Code.STATE_CONFLICT, Code.INPUT_EXPIRED)


class InputRequired(Exception):  # noqa: N818
    """The request's answer is this result, which asks the client to come back with more."""

    def __init__(self, questions: Mapping[str, JsonObject], sealed_state: str) -> None:
        self.result = {
            "resultType": "input_required",
            "inputRequests": as_requests(questions),
            "requestState": sealed_state,
        }


@frozen
class State:
    """Where a repeated request left off."""

    args_digest: str | None = None  # it was asked to confirm these arguments
    task_id: str | None = None  # this task asked it a question
    key: str | None = None
    # The id of each pending input, by the key that it was asked under.
    pending: dict[str, str] = Factory(dict)


@frozen
class _Answer:
    action: Literal["accept", "decline", "cancel"]
    content: JsonObject | None = None


_FIRST_TIME = State()


async def state_of(exchange: Exchange) -> State:
    if "requestState" not in exchange.request.params:
        return _FIRST_TIME
    text = exchange.unseal("requestState", await _subject(exchange))
    return shapes.parse(State, jsontext.decode(text or "{}"))


async def confirming(exchange: Exchange, state: State, start: Callable[[str | None], Awaitable[T]]) -> T:
    """Run `start` with the request's confirmation, and get one from the client's user if that is needed."""
    given = exchange.request.meta.get("hub/confirmation")
    if not isinstance(given, str | None):
        raise HubError(
            Code.INVALID_PAYLOAD, '_meta["hub/confirmation"] must be the argsDigest of the refusal.'
        )
    answer = exchange.request.members("inputResponses").get(_CONFIRM) if state.args_digest else None
    try:
        return await start(state.args_digest if _agrees(answer) else given)
    except HubError as error:
        if error.code is not Code.CONFIRMATION_REQUIRED or answer or not _can_ask(exchange, "form"):
            raise
        refusal = error
    question = await _confirmation_question(exchange.context, refusal)
    args_digest = refusal.details["argsDigest"]
    if exchange.client.modern:
        raise InputRequired({_CONFIRM: question}, await _sealed(exchange, State(args_digest)))
    # A harness with nobody at it declines by itself, so a no leaves the request in the person's queue.
    return await start(args_digest if _agrees(await _ask(exchange, question)) else None)


def open_questions(context: Context, task_id: str) -> list[PendingInput]:
    waiting = (pending for pending in inputs.of_task(context.db, task_id) if pending.status == "open")
    return [pending for pending in waiting if pending.reason == inputs.QUESTION]


def as_requests(questions: Mapping[str, JsonObject]) -> JsonObject:
    return {key: {"method": _ELICIT, "params": question} for key, question in questions.items()}


async def relay(exchange: Exchange, call: Call) -> None:
    """Put a task's next question to the client's user, or raise what makes the client or its model do so."""
    waiting = open_questions(exchange.context, call.task_id)
    questions = {pending.key: jsontext.decode(pending.request) for pending in waiting}
    if waiting and all(_can_ask(exchange, each.get("mode", "form")) for each in questions.values()):
        if exchange.client.modern:
            ids = {pending.key: pending.id for pending in waiting}
            state = State(task_id=call.task_id, key=call.key, pending=ids)
            raise InputRequired(questions, await _sealed(exchange, state))
        if answer := await _ask(exchange, questions[waiting[0].key]):
            await pass_on(exchange.context, call.task_id, {waiting[0].id: answer})
            return
    asked = jsontext.encode([{"pendingInputId": each.id} | questions[each.key] for each in waiting]).decode()
    message = (
        f"Task {call.task_id} waits for your user's answer to: {asked} "
        "Ask them, pass the answer with hub.respond, and then call hub.task_result."
    )
    raise HubError(Code.INPUT_REQUIRED, message, taskId=call.task_id)


async def resume(exchange: Exchange, task_id: str, state: State) -> None:
    """Pass on the answers that a repeated request brings."""
    answers = exchange.request.members("inputResponses")
    given = {pending_id: answers[key] for key, pending_id in state.pending.items() if key in answers}
    await pass_on(exchange.context, task_id, given)


async def pass_on(context: Context, task_id: str, answers: JsonObject) -> None:
    """Answers to questions that are not open are ignored."""
    for pending in open_questions(context, task_id):
        if pending.id not in answers:
            continue
        answer = _read_answer(answers[pending.id])
        try:
            await steering.give_input(context, TaskInput(task_id, pending.id, answer.action, answer.content))
        except HubError as error:
            if error.code not in _ALREADY_SETTLED:
                raise


def _read_answer(given: Json) -> _Answer:
    try:
        return msgspec.convert(given, _Answer)
    except msgspec.ValidationError as error:
        raise RpcError(INVALID_PARAMS, f"This is not the result of an elicitation: {error}.") from None


def _can_ask(exchange: Exchange, mode: Json) -> bool:
    reachable = exchange.client.modern or exchange.outlet.can_stream
    return reachable and isinstance(mode, str) and mode in exchange.client.elicitation


async def _ask(exchange: Exchange, question: JsonObject) -> JsonObject | None:
    with trio.move_on_after(_PATIENCE_SECONDS):
        return await exchange.ask(_ELICIT, question)
    return None


async def _confirmation_question(context: Context, refusal: HubError) -> JsonObject:
    """It shows what would be sent. The request's own text could say one thing first and another later."""
    request_id = refusal.details["confirmationId"]
    stored = await confirmations.confirmation_arguments(context, ById(request_id))
    arguments = _shown(await bodies.read(context.db.folder, stored.blob), request_id)
    return {
        "message": f"Run {refusal.details['tool']} with these arguments?\n{arguments}",
        "requestedSchema": {
            "type": "object",
            # A field that must be filled in, since some harnesses accept an empty form by themselves.
            "properties": {_CONFIRM: {"type": "boolean", "title": "Run it"}},
            "required": [_CONFIRM],
        },
    }


def _shown(arguments: bytes, request_id: str) -> str:
    if len(arguments) <= jsontext.BULK_BYTES:
        text = jsontext.pretty(Raw(arguments))
    else:  # indenting can make them a hundred times as large
        text = arguments[: jsontext.BULK_BYTES].decode(errors="ignore")
    shown = hidden.in_json(text[:_SHOWN_CHARACTERS])
    if len(text) <= _SHOWN_CHARACTERS:
        return shown
    return f"{shown}\n… and more. Your queue at the hub has all {len(arguments):,} bytes, as {request_id}."


def _agrees(answer: Json) -> bool:
    match answer:
        case {"action": "accept", "content": {"confirm": True}}:
            return True
    return False


async def _sealed(exchange: Exchange, state: State) -> str:
    return exchange.seal(jsontext.encode(shapes.dump(state)).decode(), await _subject(exchange))


async def _subject(exchange: Exchange) -> str:
    """What a repeated request must have in common with the first, however it spells it."""
    request = exchange.request
    return await exchange.context.hub.parsers.digest(
        [request.params.get("name"), request.params.get("uri"), request.arguments]
    )
