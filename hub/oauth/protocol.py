"""Authlib's authorization server over the store. Each step runs whole inside one command of the writer."""

from collections.abc import Mapping
from typing import Any, TypeAlias, cast

from attrs import frozen
from authlib.oauth2 import AuthorizationServer, OAuth2Error, OAuth2Request
from authlib.oauth2.rfc6749 import (
    AuthorizationCodeGrant,
    AuthorizationCodeMixin,
    ClientMixin,
    InvalidRequestError,
    OAuth2Payload,
    RefreshTokenGrant,
    TokenMixin,
)
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oauth2.rfc9207 import IssuerParameter

from hub.oauth import addresses
from store.database import Reader, Transaction
from store.errors import Code, HubError
from store.identity import callers
from store.identity.callers import Caller
from store.ids import SECOND
from store.jsontext import JsonObject
from store.oauth import clients, families
from store.oauth.clients import Client
from store.oauth.families import Consent, Family

Parameters: TypeAlias = Mapping[str, list[str]]


@frozen
class Answer:
    status: int
    body: JsonObject
    location: str = ""


def check_authorization(db: Reader, hub_url: str, client: Client, asked: Parameters, caller: Caller) -> str:
    """Where the answer would go. A bad request is told to the person, and sends them nowhere."""
    server = _Server(db, hub_url, client)
    return str(server.consent_grant(asked, caller).redirect_uri)


def decide(
    tx: Transaction, hub_url: str, client: Client, asked: Parameters, token_id: str, scope_name: str | None
) -> str:
    """Where to send the browser: with a code for that scope or, with no scope, with a refusal."""
    server, caller = _Server(tx, hub_url, client), callers.current(tx, token_id, tx.now)
    grant = server.consent_grant(asked, caller)
    allowed_by = None if scope_name is None else (caller, scope_name)
    return server.create_authorization_response(grant.request, allowed_by, grant).location


def trade(tx: Transaction, hub_url: str, asked: Parameters, family_life: int) -> Answer:
    """A refusal is an answer and not an exception, so that a revocation which comes with it is committed."""
    # There is one scope. A client that still names those it first asked for must not be refused for that.
    unscoped = {name: values for name, values in asked.items() if name != "scope"}
    return _Server(tx, hub_url, family_life=family_life).create_token_response(unscoped)


def revoke(tx: Transaction, hub_url: str, asked: Parameters) -> Answer:
    server = _Server(tx, hub_url)
    try:
        request = server.create_oauth2_request(asked)
        client = server.authenticate_client(request, ["none"], "revocation")
        if "token" not in request.form:
            raise InvalidRequestError("Missing 'token' in request.")
    except OAuth2Error as error:
        return server.handle_error_response(asked, error)
    families.give_up(tx, request.form["token"], client.record)
    return Answer(200, {})


@frozen
class _Client(ClientMixin):
    record: Client

    def get_client_id(self) -> str:
        return self.record.id

    def get_default_redirect_uri(self) -> str | None:
        return self.record.redirect_uris[0] if len(self.record.redirect_uris) == 1 else None

    def get_allowed_scope(self, scope: str | None) -> str:
        return addresses.SCOPE

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return self.record.may_redirect_to(redirect_uri)

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return method == "none"

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in addresses.GRANT_TYPES


class _Payload(OAuth2Payload):
    def __init__(self, asked: Parameters) -> None:
        self._asked = asked

    @property
    def data(self) -> Mapping[str, str]:
        return {name: values[0] for name, values in self._asked.items()}

    @property
    def datalist(self) -> Parameters:
        return self._asked


class _Request(OAuth2Request[_Client, Any]):
    @property
    def form(self) -> Mapping[str, str]:
        return self.payload.data


class _Server(AuthorizationServer[_Client, Any, Answer]):
    def __init__(self, db: Reader, hub_url: str, asking: Client | None = None, family_life: int = 0) -> None:
        """`asking` is the client of an authorization request, which may be known only by its document."""
        super().__init__()
        self.tx = cast(Transaction, db)  # checking a request only reads
        self._hub_url, self._asking, self._family_life = hub_url, asking, family_life
        self.register_grant(_CodeGrant, [_Pkce()])
        self.register_grant(_RefreshGrant)
        self.register_extension(_Issuer(hub_url))
        self.register_token_generator("default", self._issue)

    def consent_grant(self, asked: Parameters, caller: Caller) -> Any:
        try:
            return self.get_consent_grant(asked, caller)
        except OAuth2Error as error:
            message = f"The client's request cannot be used: {error.description or error.error}"
            raise HubError(Code.INVALID_PAYLOAD, message, oauthError=error.error) from None

    def query_client(self, client_id: str) -> _Client | None:
        record = self._asking or clients.find(self.tx, client_id)
        return _Client(record) if record else None

    def create_oauth2_request(self, request: Any) -> _Request:
        if not all(addresses.is_this_hub(self._hub_url, named) for named in request.get("resource", ())):
            raise OAuth2Error("The resource is not this hub.", error="invalid_target")
        made = _Request("POST", self._hub_url)
        made.payload = _Payload(request)
        return made

    def handle_response(self, status: int | None, body: Any, headers: list[tuple[str, str]]) -> Answer:
        return Answer(status or 200, body or {}, dict(headers).get("Location", ""))

    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        """Nothing listens."""

    def save_token(self, token: dict[str, Any], request: OAuth2Request[_Client, Any]) -> None:
        """It was stored as it was made."""

    def _issue(self, *, client: _Client, request: _Request, **_: Any) -> JsonObject:
        if request.refresh_token:
            issued = families.rotate(self.tx, request.refresh_token.family)
        else:
            issued = families.found(
                self.tx, request.authorization_code.consent, client.record, self._family_life
            )
        return {
            "token_type": "Bearer",
            "access_token": issued.access_token,
            "refresh_token": issued.refresh_token,
            "expires_in": (issued.expires_at - self.tx.now) // SECOND,
            "scope": addresses.SCOPE,
        }


@frozen
class _Code(AuthorizationCodeMixin):
    consent: Consent

    def get_redirect_uri(self) -> str | None:
        return self.consent.redirect_uri

    def get_scope(self) -> str:
        return addresses.SCOPE


class _CodeGrant(AuthorizationCodeGrant[_Client, Any, _Code]):
    TOKEN_ENDPOINT_AUTH_METHODS = ["none"]  # noqa: RUF012
    server: _Server

    def save_authorization_code(self, code: str, request: OAuth2Request[_Client, Any]) -> None:
        (caller, scope_name), asked = request.user, request.payload
        client, challenge = request.client.record, asked.data["code_challenge"]
        families.keep_code(self.server.tx, code, client, caller, scope_name, asked.redirect_uri, challenge)

    def query_authorization_code(self, code: str, client: _Client) -> _Code | None:
        consent = families.consent_behind(self.server.tx, code, client.record)
        return _Code(consent) if consent else None

    def authenticate_user(self, authorization_code: _Code) -> Caller:
        return authorization_code.consent.caller

    def delete_authorization_code(self, authorization_code: _Code) -> None:
        """It stays, marked as used, so that a second use is noticed."""


@frozen
class _Refresh(TokenMixin):
    family: Family

    def check_client(self, client: _Client) -> bool:
        return client.record.id == self.family.client_id

    def get_scope(self) -> str:
        return addresses.SCOPE


class _RefreshGrant(RefreshTokenGrant[_Client, Any, _Refresh]):
    TOKEN_ENDPOINT_AUTH_METHODS = ["none"]  # noqa: RUF012
    server: _Server

    def authenticate_refresh_token(self, refresh_token: str) -> _Refresh | None:
        family = families.refreshable(self.server.tx, refresh_token)
        return _Refresh(family) if family else None

    def authenticate_user(self, refresh_token: _Refresh) -> str:
        return refresh_token.family.principal_id

    def revoke_old_credential(self, refresh_token: _Refresh) -> None:
        """The new tokens have taken its place."""


class _Pkce(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]  # noqa: RUF012

    def get_authorization_code_challenge(self, authorization_code: _Code) -> str:
        return authorization_code.consent.challenge

    def get_authorization_code_challenge_method(self, authorization_code: _Code) -> str:
        return "S256"


@frozen
class _Issuer(IssuerParameter):
    hub_url: str

    def get_issuer(self) -> str:
        return self.hub_url
