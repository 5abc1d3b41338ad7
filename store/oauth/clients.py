"""OAuth clients. All are public: they hold no secret, and prove themselves with PKCE."""

import re
from collections.abc import Sequence
from typing import Annotated, TypeAlias

from attrs import frozen
from msgspec import Meta

from store import jsontext
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.ids import new_id

_MAX_NAME_LENGTH = 100
# RFC 3986's characters without `#`, and in a host no `@`: a browser must read it as the person does.
_REST = r"(?:[/?][\w.~:/?@!$&'()*+,;=%\[\]-]*)?"
_LOOPBACK = re.compile(rf"(http://(?:localhost|127\.0\.0\.1|\[::1\]))(?::\d{{1,5}})?({_REST})", re.ASCII)
_ELSEWHERE = re.compile(rf"([a-z][a-z0-9.+-]*):(?://[\w.-]+(?::\d{{1,5}})?|(?=/[^/])){_REST}", re.ASCII)
_NO_APPLICATION = {"http", "javascript", "vbscript", "data", "file", "blob", "about", "ftp", "ws", "wss"}

_Address: TypeAlias = Annotated[str, Meta(max_length=512)]


@frozen
class Description:
    """What the hub reads of a registration or a metadata document."""

    redirect_uris: Annotated[tuple[_Address, ...], Meta(min_length=1, max_length=10)]
    client_name: str | None = None
    client_id: str | None = None


@frozen
class Client:
    id: str
    name: str
    redirect_uris: Sequence[str]

    def may_redirect_to(self, address: str) -> bool:
        """Exactly as registered, but a program on loopback takes whichever port is free."""
        return _portless(address) in map(_portless, self.redirect_uris)


def described(client_id: str, description: Description) -> Client:
    if not all(map(_is_redirect_uri, description.redirect_uris)):
        message = (
            "A redirect address must be https, http on loopback or an application's own, with no fragment."
        )
        raise HubError(Code.INVALID_PAYLOAD, message)
    name = "".join(filter(str.isprintable, (description.client_name or "")[:_MAX_NAME_LENGTH])).strip()
    return Client(client_id, name or "Unnamed client", description.redirect_uris)


def register(tx: Transaction, description: Description, max_unused: int) -> Client:
    """Anyone may register, so the oldest of the clients that nobody has allowed make way."""
    client = described(new_id("cli", tx.now), description)
    _put(tx, client, None)
    tx.run(
        "DELETE FROM oauth_clients WHERE rowid IN "
        "(SELECT rowid FROM oauth_clients WHERE allowed_at IS NULL ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
        max_unused,
    )
    return client


def keep_allowed(tx: Transaction, client: Client) -> None:
    _put(tx, client, tx.now)


def find(db: Reader, client_id: str) -> Client | None:
    row = db.row("SELECT name, redirect_uris FROM oauth_clients WHERE id = ?", client_id)
    return None if row is None else Client(client_id, row[0], jsontext.decode(row[1]))


def is_on_loopback(address: str) -> bool:
    return _LOOPBACK.fullmatch(address) is not None


def _put(tx: Transaction, client: Client, allowed_at: int | None) -> None:
    tx.run(
        "INSERT INTO oauth_clients VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET name = excluded.name, "
        "redirect_uris = excluded.redirect_uris, allowed_at = coalesce(allowed_at, excluded.allowed_at)",
        client.id,
        client.name,
        jsontext.encode(client.redirect_uris),
        allowed_at,
    )


def _is_redirect_uri(address: str) -> bool:
    elsewhere = _ELSEWHERE.fullmatch(address)
    return is_on_loopback(address) or (elsewhere is not None and elsewhere[1] not in _NO_APPLICATION)


def _portless(address: str) -> str:
    loopback = _LOOPBACK.fullmatch(address)
    return loopback[1] + loopback[2] if loopback else address
