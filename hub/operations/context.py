"""Who an operation runs for, and how doors invoke one."""

from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from functools import cache
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar, cast, get_type_hints

from attrs import evolve, fields_dict, frozen

from actors import bodies
from actors.allowances import Rate
from hub.services import Hub
from store import receipts, shapes
from store.blobs import INLINE_BYTES, Blob
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity import callers
from store.identity.callers import Caller
from store.jsontext import JsonObject
from store.receipts import Attempt
from store.shapes import Key, Name

P = ParamSpec("P")
Reply = TypeVar("Reply", bound=Mapping[str, object])
Operation: TypeAlias = Callable[[Any, Any], Awaitable[Any]]

# Set for each HTTP request. It waits until memory can be spared for so many bytes, or refuses.
room_for_reply: ContextVar[Callable[[int], Awaitable[None]]] = ContextVar("room_for_reply")


@frozen
class Visitor:
    """Someone who has shown no token."""

    hub: Hub
    address: str

    def spend(self, rate: Rate) -> None:
        """Count one more from this address, unless it has had its share."""
        self.hub.visitor_rates.take(self.address, rate, self.hub.clock())


@frozen
class Context:
    hub: Hub
    caller: Caller
    attempt: Attempt | None = None  # the request's idempotency key, if it has one

    @property
    def db(self) -> Reader:
        return self.hub.db

    def current_caller(self) -> Caller:
        """The caller's authority now, for after a wait."""
        return callers.current(self.hub.db, self.caller.token_id, self.hub.clock())

    async def read(self, blob: Blob) -> bytes:
        """Stored bytes for the reply, checked against their SHA."""
        if blob.size > INLINE_BYTES and (make_room := room_for_reply.get(None)):
            grants = self.current_caller().grants
            await make_room(blob.size)
            if self.current_caller().grants != grants:
                raise HubError(Code.RESOURCE_BUSY, "Your roles changed while this reply waited. Ask again.")
        return await bodies.read(self.db.folder, blob)

    async def write(
        self,
        rule: Callable[Concatenate[Transaction, Caller, P], Reply],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Reply:
        """Commit a rule once per idempotency key, with the authority that the caller has in that transaction.

        The rule's reply is stored for replays, so it holds no secret.
        """

        def once(tx: Transaction) -> Reply:
            caller = callers.current(tx, self.caller.token_id, tx.now)
            if (first := self.replay(tx)) is not None:
                return cast(Reply, first)
            reply = rule(tx, caller, *args, **kwargs)
            if self.attempt:
                receipts.keep(tx, self.attempt, dict(reply))
            return reply

        return await self.hub.writer.submit(once)

    def replay(self, db: Reader) -> JsonObject | None:
        first = receipts.replay(db, self.attempt) if self.attempt else None
        return None if first is None else first | {"deduplicated": True}


@frozen
class InScope:
    """The request of an operation that needs nothing else."""

    scope: Name | None = None


@frozen
class ById:
    id: str
    scope: Name | None = None  # accepted, as everywhere, though an id needs none


@frozen
class _Keyed:
    idempotency_key: Key | None


@frozen
class Signature:
    public: bool
    request: type[Any]
    reply: Any
    own_key: bool  # it sees to its idempotency key itself
    bulk: tuple[str, ...]  # the path to the field that may be `Bulk`, if it has one


@cache
def signature_of(operation: Operation) -> Signature:
    who, request, reply = get_type_hints(operation, include_extras=True).values()
    bulk = tuple(
        shapes.camel(name) for name, shape in get_type_hints(request).items() if shapes.is_bulk(shape)
    )
    return Signature(who is Visitor, request, reply, "idempotency_key" in fields_dict(request), bulk)


async def invoke(
    operation: Operation, who: Context | Visitor, fields: JsonObject, *, from_text: bool = False
) -> Any:
    """Parse the operation's request from `fields` and run it, or replay what it answered under this key."""
    signature = signature_of(operation)
    key = None if signature.own_key else fields.pop("idempotencyKey", None)
    request = shapes.parse(signature.request, fields, from_text=from_text)
    if key is not None and isinstance(who, Context):
        shapes.parse(_Keyed, {"idempotencyKey": key})
        who = evolve(who, attempt=await _attempt(operation, who, request, key))
        if (first := who.replay(who.db)) is not None:
            return first
    return await operation(who, request)


async def _attempt(operation: Operation, context: Context, request: object, key: str) -> Attempt:
    caller, content = context.caller, shapes.dump(request)
    # `dump` leaves secrets out. A password stays out, since a fingerprint is quicker to guess at than its hash.
    if credential := getattr(request, "credential", None):
        content["credential"] = context.hub.vault.fingerprint(credential)
    own_scopes = [grant.scope.name for grant in caller.grants.values()]
    scope = content.pop("scope", own_scopes[0] if len(own_scopes) == 1 else "")
    action = f"{operation.__module__.rpartition('.')[2]}.{operation.__name__}"
    return Attempt(caller.id, scope.lower(), action, key, await context.hub.parsers.digest(content))
