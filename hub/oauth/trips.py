"""A browser's trip to another authorization server and back, by authorization code with PKCE."""

import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from typing import Self

import msgspec
from attrs import Factory, field, frozen
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri
from authlib.oauth2.rfc7636 import create_s256_code_challenge

from store.errors import Code, HubError
from store.ids import MINUTE
from store.vault import Vault

LIFE = 10 * MINUTE


def _random() -> str:
    return secrets.token_urlsafe(32)


@frozen
class Trip:
    """The browser carries it, sealed, so that a stranger who starts many costs the hub no memory."""

    started_at: int
    notes: dict[str, str]  # what is needed on the way back
    state: str = Factory(_random)
    verifier: str = field(factory=_random, repr=False)

    def address(self, endpoint: str, client_id: str, callback: str, more: Mapping[str, str]) -> str:
        pkce = {"code_challenge": create_s256_code_challenge(self.verifier), "code_challenge_method": "S256"}
        return prepare_grant_uri(endpoint, client_id, "code", callback, state=self.state, **{**pkce, **more})

    def sealed(self, vault: Vault, label: str) -> str:
        return urlsafe_b64encode(vault.seal(msgspec.json.encode(self).decode(), label)).decode()

    @classmethod
    def resumed(cls, vault: Vault, label: str, sealed: str, state: str, now: int) -> Self:
        stale = HubError(
            Code.FORBIDDEN_ACTION,
            "This sign-in was not started in this browser, or took too long. Start it again.",
        )
        try:
            trip = msgspec.json.decode(vault.unseal(urlsafe_b64decode(sealed), label), type=cls)
        except (HubError, ValueError):
            raise stale from None
        if not secrets.compare_digest(trip.state.encode(), state.encode()) or now > trip.started_at + LIFE:
            raise stale
        return trip

    def grant(self, returned: Mapping[str, str], issuer: str | None, callback: str) -> dict[str, str]:
        """The token request for what the browser brought back."""
        if issuer and returned.get("iss", issuer).rstrip("/") != issuer.rstrip("/"):
            raise HubError(
                Code.FORBIDDEN_ACTION, "The answer is from another issuer than the one that was asked."
            )
        if "code" not in returned:
            message = (
                f"The sign-in was refused ({returned.get('error', 'no code')[:40]!r}). Nothing has changed."
            )
            raise HubError(Code.FORBIDDEN_ACTION, message)
        return {
            "grant_type": "authorization_code",
            "code": returned["code"],
            "redirect_uri": callback,
            "code_verifier": self.verifier,
        }
