"""The tokens that the hub signs for upstreams, and the key that it signs them with.

joserfc is imported where it is used, since few hubs sign anything.
"""

import secrets
from typing import TYPE_CHECKING, TypedDict

from store import audit, jsontext
from store.credentials.tokens import Token
from store.database import Reader, Transaction, cached
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.identity.people import FIRST_TENANT
from store.identity.roles import Action
from store.ids import MINUTE, SECOND, new_id
from store.jsontext import JsonObject
from store.vault import Vault

if TYPE_CHECKING:
    from joserfc.jwk import ECKey

ALGORITHM = "ES256"
LIFE = 5 * MINUTE


def sign(key: "ECKey", claims: JsonObject, now: int) -> Token:
    from joserfc import jwt

    timing = {"iat": now // SECOND, "exp": (now + LIFE) // SECOND, "jti": secrets.token_urlsafe(12)}
    header = {"alg": ALGORITHM, "kid": key.kid}
    return Token.lasting(jwt.encode(header, claims | timing, key, [ALGORITHM]), now, LIFE)


@cached("signing_keys")
def current_key(db: Reader, vault: Vault) -> "ECKey":
    from joserfc.jwk import ECKey

    [(key_id, sealed)] = db.rows("SELECT id, sealed FROM signing_keys WHERE replaced_at IS NULL")
    try:
        return ECKey.import_key(jsontext.decode(vault.unseal(sealed, key_id)))
    except HubError:
        message = "The signing key was stored under another vault key. Run `hub credential rotate-key`."
        raise HubError(Code.SOURCE_LOGIN_EXPIRED, message) from None


def public_keys(db: Reader, now: int) -> JsonObject:
    """A replaced key stays listed until the last token that it signed has expired."""
    keys = db.values(
        "SELECT public FROM signing_keys WHERE replaced_at IS NULL OR replaced_at > ?", now - LIFE
    )
    return {"keys": [jsontext.Raw(key) for key in keys]}


def ensure_key(tx: Transaction, vault: Vault) -> None:
    if tx.value("SELECT 1 FROM signing_keys") is None:
        _add_key(tx, vault)


class SigningKey(TypedDict):
    keyId: str


def rotate(tx: Transaction, caller: Caller, vault: Vault) -> SigningKey:
    """One key serves every tenant, so it is in the hands of the first."""
    roots = [
        scope for scope in caller.scopes(None, Action.MANAGE) if scope.root and scope.tenant == FIRST_TENANT
    ]
    if not roots:
        message = "Only an administrator of the first tenant's root scope may rotate the signing key."
        raise HubError(Code.FORBIDDEN_ACTION, message, action=Action.MANAGE)
    tx.run("DELETE FROM signing_keys WHERE replaced_at <= ?", tx.now - LIFE)
    tx.run("UPDATE signing_keys SET sealed = NULL, replaced_at = ? WHERE replaced_at IS NULL", tx.now)
    key_id = _add_key(tx, vault)
    audit.record(tx, caller, roots[0].id, "signing-key.rotate", key_id)
    return {"keyId": key_id}


def _add_key(tx: Transaction, vault: Vault) -> str:
    from joserfc.jwk import ECKey

    key_id = new_id("key", tx.now)
    key = ECKey.generate_key("P-256", {"kid": key_id, "use": "sig", "alg": ALGORITHM})
    sealed = vault.seal(jsontext.encode(key.as_dict(private=True)).decode(), key_id)
    tx.insert("signing_keys", id=key_id, public=jsontext.encode(key.as_dict(private=False)), sealed=sealed)
    return key_id
