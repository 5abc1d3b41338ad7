"""What both transports share: the hub's own request ids, and where each incoming message belongs."""

import itertools
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from importlib.metadata import version
from typing import TypeAlias

import trio

from actors.executor import OnProgress, Target
from actors.upstream import messages
from actors.upstream.masking import mask_json
from actors.upstream.messages import Message, Stale
from store.jsontext import JsonObject
from store.outcomes import Answered, Lost, Outcome, Refused

MODERN = "2026-07-28"  # the revision without a handshake, where each request introduces its client
CLIENT = {"name": "circle-hub", "version": version("circle-hub")}
CAPABILITIES: JsonObject = {"elicitation": {"form": {}}}
_INTRODUCTION: JsonObject = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientInfo": CLIENT,
    "io.modelcontextprotocol/clientCapabilities": CAPABILITIES,
}
LISTEN = "subscriptions/listen", {"notifications": {"toolsListChanged": True}}

# The methods that do a caller's work, with the parameter that names their subject.
SUBJECTS = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
STOCK_ANSWERS: dict[str, JsonObject] = {"ping": {}, "roots/list": {"roots": []}}
_MAX_WAITING_QUESTIONS = 16

Arrival: TypeAlias = Outcome | Stale | Message  # a Message is the server's `elicitation/create`


class Request(ABC):
    """One JSON-RPC request. Its state is all here, so a cancelled wait loses nothing."""

    def __init__(self, session: "Session", target: Target) -> None:
        self.session = session
        self.target = target
        self.id = next(session.ids)
        self.method = ""
        self.on_progress: OnProgress | None = None
        self.began = False  # the server has shown that it is at work on this request
        self.ended = False
        self.arrivals: deque[Arrival] = deque()

    def send(self, method: str, params: JsonObject, on_progress: OnProgress | None = None) -> None:
        self.method, self.on_progress = method, on_progress
        if (
            feature := method.partition("/")[0]
        ) in self.session.lacks:  # some servers never answer such a request
            self.end(Refused(messages.garbled(self.target, f"has no {feature}").error))
            return
        meta = _INTRODUCTION if self.session.version == MODERN else {}
        if on_progress:
            meta = meta | {"progressToken": self.id}
        if meta:
            params = params | {"_meta": params.get("_meta", {}) | meta}
        self.session.requests[self.id] = self
        self.transmit(params, messages.encode(id=self.id, method=method, params=params))

    def end(self, how: Outcome | Stale) -> None:
        if not self.ended:
            self.ended = True
            self.session.requests.pop(self.id, None)
            self.arrivals.append(how)
            self.wake()

    def take_response(self, response: Message) -> None:
        result, limit = bytes(response.result), self.session.max_result_bytes
        if response.error:
            self.end(messages.judge_fault(self.target, response.error))
        elif len(result) > limit:
            self.end(messages.too_large(self.target, limit))
        else:
            self.end(Answered(result) if result.startswith(b"{") else messages.garbled(self.target))

    def cancel(self) -> None:
        notice = messages.encode(method="notifications/cancelled", params={"requestId": self.id})
        self.session.tell(self.target, notice)

    def close(self) -> None:
        if self.session.requests.pop(self.id, None):
            self.session.abandon(self)

    @abstractmethod
    def transmit(self, params: JsonObject, body: bytes) -> None: ...

    @abstractmethod
    async def next(self) -> Arrival: ...

    @abstractmethod
    def wake(self) -> None:
        """Make a waiting `next` look at the arrivals again."""


class Session(ABC):
    """One child process, one MCP session over HTTP, or the pool for a server that keeps no state."""

    def __init__(self, target: Target, max_result_bytes: int, on_tools_changed: Callable[[Target], None]):
        self.target = target
        self.max_result_bytes = max_result_bytes
        self.on_tools_changed = on_tools_changed
        self.version: str | None = None
        self.lacks: set[str] = set()  # the optional features that the server did not declare
        self.ids = itertools.count(1)
        self.requests: dict[int | str | None, Request] = {}
        self.broken = trio.Event()  # set once it should take no further request
        self._abandoned: set[int | str | None] = set()

    @property
    def stateless(self) -> bool:
        return False

    @abstractmethod
    async def run(self) -> None:
        """Carry messages until cancelled, then part from the server."""

    @abstractmethod
    async def reserve(self, target: Target) -> Request:
        """Do all that can fail before a request is sent."""

    @abstractmethod
    def tell(self, target: Target, message: bytes) -> None:
        """Send a notification or a response, without waiting."""

    @abstractmethod
    async def begin(self, announces_changes: bool) -> None:
        """Finish the handshake, now that the version is agreed, and listen to the server."""

    async def ask(self, method: str, params: JsonObject) -> JsonObject:
        """A request of the hub's own."""
        request = await self.reserve(self.target)
        try:
            request.send(method, params)
            return result_of(self.target, await request.next())
        finally:
            request.close()

    def abandon(self, request: Request) -> None:
        if self.target.profile.shared and request.method in SUBJECTS and not self.stateless:
            self._abandoned.add(request.id)

    def route(self, message: Message, origin: Request | None = None) -> None:
        """Act on a message. `origin` is the request on whose own stream it came, if it came on one."""
        if message.method is None:
            self._abandoned.discard(message.id)
            if request := origin or self.requests.get(message.id):
                if message.id == request.id or (message.id is None and message.error):
                    request.take_response(message)
                else:
                    request.end(messages.garbled(request.target, "answered another request"))
        elif message.id is not None:
            self._serve(message, origin)
        elif message.method == "notifications/progress":
            self._report_progress(messages.as_object(message.params) or {}, origin)
        elif message.method == "notifications/tools/list_changed":
            self.on_tools_changed((origin or self).target)

    def _serve(self, message: Message, origin: Request | None) -> None:
        reply: JsonObject
        if message.method == "elicitation/create":
            asker = origin or self._only_call()
            if asker and asker.method in SUBJECTS and len(asker.arrivals) < _MAX_WAITING_QUESTIONS:
                asker.began = True
                asker.arrivals.append(message)
                asker.wake()
                return
            reply = {"result": {"action": "decline"}}
        elif message.method in STOCK_ANSWERS:
            reply = {"result": STOCK_ANSWERS[message.method]}
        else:
            reply = {"error": {"code": messages.METHOD_NOT_FOUND, "message": "The hub does not offer this."}}
        self.tell((origin or self).target, messages.encode(id=message.id, **reply))

    def _only_call(self) -> Request | None:
        """Nobody, if a question could be about another call, even one whose caller has left."""
        calls = [request for request in self.requests.values() if request.method in SUBJECTS]
        return calls[0] if len(calls) == 1 and not self._abandoned and not self.stateless else None

    def _report_progress(self, params: JsonObject, origin: Request | None) -> None:
        token = params.pop("progressToken", None)
        request = origin or (self.requests.get(token) if isinstance(token, int) else None)
        if request and request.on_progress and token == request.id:
            request.began = True
            request.on_progress(mask_json(params, [request.target.secret]))


def result_of(target: Target, arrival: object) -> JsonObject:
    """The decoded result, where anything else is an error."""
    if isinstance(arrival, Refused | Lost | Stale):
        raise arrival.error
    if isinstance(arrival, Answered) and (result := messages.as_object(arrival.result)) is not None:
        return result
    raise messages.garbled(target).error
