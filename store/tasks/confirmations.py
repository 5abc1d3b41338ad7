"""A person's confirmation of the exact arguments of a tool that asks for one.

A refused call opens a request. The request is met by repeating the call with its `argsDigest`, or by the person
from typing import TypedDict
from store.ids import Timestamp
from typing import Literal
from their queue; either way it lets one call through and is gone.
"""

from typing import Literal, TypedDict

from attrs import frozen

from store import audit, blobs, outbox
from store.blobs import Blob
from store.database import Reader, Transaction
from store.errors import Code, HubError, not_found
from store.identity import scopes
from store.identity.callers import Caller
from store.identity.roles import Action
from store.ids import MINUTE, Timestamp, new_id, rfc3339
from store.providers.pinned import Tool
from store.signals import Chore

LIFE = 30 * MINUTE  # to confirm, and then again to repeat the call
MAX_OPEN = 50  # of one person
_SUMMARY_BYTES = 200


@frozen
class Confirmation:
    id: str
    principal_id: str
    scope_id: str
    tool: str
    tool_digest: str
    args_digest: str
    arguments_sha256: str
    summary: str
    created_at: int
    expires_at: int
    confirmed_at: int | None = None


class ConfirmationView(TypedDict):
    confirmationId: str
    scope: str
    tool: str
    argsDigest: str
    summary: str
    status: Literal["waiting", "confirmed", "declined"]
    createdAt: Timestamp
    expiresAt: Timestamp


def spend(
    tx: Transaction, caller: Caller, tool: Tool, arguments: Blob, args_digest: str, given: str | None
) -> HubError | None:
    """Use up the confirmation of this call, or else ask for one.

    The refusal is returned rather than raised, so that the request that it names is committed.
    """
    _drop_expired(tx)
    asked = tx.record(
        Confirmation,
        "SELECT * FROM confirmations WHERE principal_id = ? AND args_digest = ? AND tool = ? AND tool_digest = ?",
        caller.id,
        args_digest,
        tool.name,
        tool.digest,
    )
    if asked and (given == args_digest or (given is None and asked.confirmed_at)):
        if not asked.confirmed_at:
            _record(tx, caller, asked, "call.confirm", inBand=True)
        _close(tx, asked, "confirmation.used")
        return None
    if given == args_digest:
        # No new request is opened, or a sender that merely retries would confirm every second time.
        message = (
            "That confirmation is used up or has expired. Nothing was done. To ask anew, call without it."
        )
        return HubError(Code.CONFIRMATION_STALE, message, tool=tool.name, argsDigest=args_digest)
    asked = asked or _ask(tx, caller, tool, arguments, args_digest)
    if given is None:
        code, cause = Code.CONFIRMATION_REQUIRED, f"{tool.name} needs its user to confirm these arguments"
    else:
        code, cause = Code.CONFIRMATION_STALE, "That confirmation is for other arguments"
    advice = "Nothing was done. Ask your user to confirm this call, which waits in their queue at the hub"
    return HubError(code, f"{cause}. {advice}; then repeat it unchanged.", **view(tx, asked))


def waiting(db: Reader, caller: Caller, scope_name: str | None, now: int) -> list[ConfirmationView]:
    """The caller's own requests that nobody has met yet, newest first."""
    scope_ids = {scope.id for scope in caller.scopes(scope_name)}
    return [
        view(db, asked)
        for asked in _of_person(db, caller.id)
        if asked.scope_id in scope_ids and asked.confirmed_at is None and asked.expires_at > now
    ]


def readable(db: Reader, caller: Caller, confirmation_id: str, now: int) -> Confirmation:
    asked = db.record(
        Confirmation, "SELECT * FROM confirmations WHERE id = ? AND expires_at > ?", confirmation_id, now
    )
    if asked is None or not caller.reads(asked.scope_id, asked.principal_id):
        raise not_found("such open confirmation")
    return asked


def confirm(tx: Transaction, caller: Caller, confirmation_id: str, args_digest: str) -> ConfirmationView:
    asked = _to_decide(tx, caller, confirmation_id)
    if args_digest != asked.args_digest:
        raise HubError(
            Code.CONFIRMATION_STALE, "That digest is of other arguments. Look at the request again."
        )
    if asked.confirmed_at is None:
        tx.run(
            "UPDATE confirmations SET confirmed_at = ?, expires_at = ? WHERE id = ?",
            tx.now,
            tx.now + LIFE,
            asked.id,
        )
        _record(tx, caller, asked, "call.confirm", inBand=False)
        _announce(tx, asked, "confirmation.confirmed")
    return view(tx, readable(tx, caller, asked.id, tx.now))


def decline(tx: Transaction, caller: Caller, confirmation_id: str) -> ConfirmationView:
    """Drop a request, or take back a confirmation that has not been used."""
    asked = _to_decide(tx, caller, confirmation_id)
    _record(tx, caller, asked, "call.decline")
    _close(tx, asked, "confirmation.declined")
    return view(tx, asked) | {"status": "declined"}


def view(db: Reader, asked: Confirmation) -> ConfirmationView:
    return {
        "confirmationId": asked.id,
        "scope": scopes.get(db, asked.scope_id).name,
        "tool": asked.tool,
        "argsDigest": asked.args_digest,
        "summary": asked.summary,
        "status": "confirmed" if asked.confirmed_at else "waiting",
        "createdAt": rfc3339(asked.created_at),
        "expiresAt": rfc3339(asked.expires_at),
    }


def _to_decide(tx: Transaction, caller: Caller, confirmation_id: str) -> Confirmation:
    caller.require(Action.CONFIRM)
    return readable(tx, caller, confirmation_id, tx.now)


def _of_person(db: Reader, principal_id: str) -> list[Confirmation]:
    return db.records(
        Confirmation, "SELECT * FROM confirmations WHERE principal_id = ? ORDER BY rowid DESC", principal_id
    )


def _ask(tx: Transaction, caller: Caller, tool: Tool, arguments: Blob, args_digest: str) -> Confirmation:
    for oldest in _of_person(tx, caller.id)[MAX_OPEN - 1 :]:
        _close(tx, oldest, "confirmation.expired")
    confirmation_id = new_id("cnf", tx.now)
    blobs.hold(tx, arguments)
    tx.insert(
        "confirmations",
        id=confirmation_id,
        principal_id=caller.id,
        scope_id=tool.provider.scope_id,
        tool=tool.name,
        tool_digest=tool.digest,
        args_digest=args_digest,
        arguments_sha256=arguments.sha256,
        summary=_summary(tool, arguments),
        created_at=tx.now,
        expires_at=tx.now + LIFE,
    )
    asked = readable(tx, caller, confirmation_id, tx.now)
    _announce(tx, asked, "confirmation.requested")
    return asked


def _summary(tool: Tool, arguments: Blob) -> str:
    if arguments.inline is None:
        return f"{tool.name} with {arguments.size:,} bytes of arguments"
    shown = arguments.inline[:_SUMMARY_BYTES].decode(errors="ignore")
    return f"{tool.name} {shown}{'…' * (arguments.size > _SUMMARY_BYTES)}"


def _close(tx: Transaction, asked: Confirmation, event_type: str) -> None:
    tx.run("DELETE FROM confirmations WHERE id = ?", asked.id)
    blobs.release(tx, asked.arguments_sha256)
    _announce(tx, asked, event_type)


def _announce(tx: Transaction, asked: Confirmation, event_type: str) -> None:
    outbox.append(
        tx, event_type, asked.scope_id, asked.principal_id, confirmationId=asked.id, tool=asked.tool
    )


def _record(tx: Transaction, caller: Caller, asked: Confirmation, action: str, **facts: bool) -> None:
    audit.record(tx, caller, asked.scope_id, action, asked.tool, None, confirmationId=asked.id, **facts)


def _next_expiry(db: Reader) -> int | None:
    first: int | None = db.value("SELECT min(expires_at) FROM confirmations")
    return first


def _drop_expired(tx: Transaction) -> None:
    for asked in tx.records(Confirmation, "SELECT * FROM confirmations WHERE expires_at <= ?", tx.now):
        _close(tx, asked, "confirmation.expired")


EXPIRY = Chore(_next_expiry, _drop_expired)
