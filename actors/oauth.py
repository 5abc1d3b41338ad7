"""The hub as the client of an OAuth authorization server, which only a profile can name."""

import base64
import ssl
from collections.abc import Mapping
from typing import Annotated, Self, TypeAlias, TypeVar
from urllib.parse import quote, urlsplit

import httpx2
import msgspec
import trio
from attrs import field, frozen
from msgspec import Meta

from actors.upstream.masking import mask_json
from actors.writer import Clock
from store import jsontext
from store.credentials.tokens import Token
from store.errors import Code, HubError
from store.ids import SECOND
from store.jsontext import JsonObject
from store.profiles import Profile, is_private_url

PATIENCE_SECONDS = 20
_MAX_REPLY_BYTES = 256 * 1024
_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"

T = TypeVar("T")
_Seconds: TypeAlias = Annotated[int, Meta(ge=0, le=2**40)]
_Word: TypeAlias = Annotated[str, Meta(pattern=r"^[ -~]{1,16384}\Z")]
_Link: TypeAlias = Annotated[str, Meta(pattern=r"^https?://[!-~]{1,2000}\Z")]


@frozen
class DeviceCode:
    device_code: _Word = field(repr=False)
    user_code: _Word
    verification_uri: _Link
    expires_in: _Seconds
    verification_uri_complete: _Link | None = None
    interval: _Seconds = 5


@frozen
class _Issued:
    access_token: _Word = field(repr=False)
    expires_in: _Seconds | None = None
    refresh_token: _Word | None = field(default=None, repr=False)


@frozen
class _Metadata:
    issuer: str
    token_endpoint: _Link
    device_authorization_endpoint: _Link | None = None


@frozen
class AuthorizationServer:
    """A refusal is SOURCE_LOGIN_EXPIRED with OAuth's own code as `oauthError`; other failures may pass."""

    profile: Profile
    clock: Clock
    token_url: str
    device_url: str | None

    @classmethod
    async def of(cls, profile: Profile, clock: Clock) -> Self:
        if profile.oauth_token_url:
            return cls(profile, clock, profile.oauth_token_url, profile.oauth_device_url)
        if profile.oauth_issuer is None:
            message = (
                f"Profile {profile.name!r} names no authorization server. Its operator sets oauth_issuer."
            )
            raise HubError(Code.INVALID_PROFILE, message)
        found = await _discover(profile, profile.oauth_issuer)
        return cls(profile, clock, found.token_endpoint, found.device_authorization_endpoint)

    async def client_token(self, client_secret: str) -> Token:
        return await self.grant({"grant_type": "client_credentials", **self._scope}, client_secret)

    async def refresh(self, refresh_token: str) -> Token:
        return await self.grant({"grant_type": "refresh_token", "refresh_token": refresh_token})

    async def device_code(self) -> DeviceCode:
        if self.device_url is None:
            message = f"The authorization server of profile {self.profile.name!r} offers no device login."
            raise HubError(Code.INVALID_PROFILE, message)
        return await self._post(DeviceCode, self.device_url, self._scope, None)

    async def device_token(self, code: DeviceCode) -> Token:
        return await self.grant({"grant_type": _DEVICE_GRANT, "device_code": code.device_code})

    async def grant(self, form: Mapping[str, str], client_secret: str | None = None) -> Token:
        asked_at = self.clock()
        issued = await self._post(_Issued, self.token_url, form, client_secret)
        life = None if issued.expires_in is None else issued.expires_in * SECOND
        # A server that does not rotate its refresh tokens sends none back.
        return Token.lasting(
            issued.access_token, asked_at, life, issued.refresh_token or form.get("refresh_token")
        )

    @property
    def _scope(self) -> dict[str, str]:
        return {"scope": self.profile.oauth_scope} if self.profile.oauth_scope else {}

    async def _post(self, shape: type[T], url: str, form: Mapping[str, str], client_secret: str | None) -> T:
        profile, fields, headers = self.profile, dict(form), {}
        if resource := profile.url if profile.oauth_resource is None else profile.oauth_resource:
            fields["resource"] = resource
        if client_secret is None:
            fields["client_id"] = profile.oauth_client_id or ""
        else:
            pair = ":".join(quote(part, safe="") for part in (profile.oauth_client_id or "", client_secret))
            headers["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        status, reply = await _request(profile, "POST", url, fields, headers)
        # Some servers send their refusals with the status 200.
        if status in (200, 400, 401, 403) and isinstance(error := reply.get("error"), str):
            sent = [client_secret, form.get("refresh_token"), form.get("device_code")]
            code = mask_json(error, sent)[:40]
            message = f"The authorization server of profile {profile.name!r} refused ({code!r})."
            raise HubError(Code.SOURCE_LOGIN_EXPIRED, message, oauthError=code)
        return _read(profile, shape, status, reply)


async def _discover(profile: Profile, issuer: str) -> _Metadata:
    url = urlsplit(issuer.rstrip("/"))
    for address in (
        f"{url.scheme}://{url.netloc}/.well-known/oauth-authorization-server{url.path}",
        f"{url.geturl()}/.well-known/openid-configuration",
    ):
        status, reply = await _request(profile, "GET", address, None, {})
        if status == 200:
            break
    found = _read(profile, _Metadata, status, reply)
    if found.issuer.rstrip("/") != url.geturl():
        raise _failure(profile, "gave the metadata of another issuer")
    for endpoint in filter(None, (found.token_endpoint, found.device_authorization_endpoint)):
        # Only a server on loopback may point to plain HTTP on loopback.
        if not (is_private_url(endpoint) and endpoint.startswith(("https:", f"{url.scheme}:"))):
            raise _failure(profile, "names an endpoint that is not HTTPS")
    return found


async def _request(
    profile: Profile, method: str, url: str, form: Mapping[str, str] | None, headers: Mapping[str, str]
) -> tuple[int, JsonObject]:
    """The status and the JSON object, if there is one. No redirect is followed, and no proxy is used."""
    body, sent = bytearray(), {"accept": "application/json", "accept-encoding": "identity", **headers}
    try:
        with trio.fail_after(PATIENCE_SECONDS):
            trust = await trio.to_thread.run_sync(_trust, profile.ca)
            async with (
                httpx2.AsyncClient(verify=trust, trust_env=False, timeout=None) as http,
                http.stream(method, url, data=form, headers=sent) as response,
            ):
                async for chunk in response.aiter_raw():
                    body += chunk
                    if len(body) > _MAX_REPLY_BYTES:
                        break
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, trio.TooSlowError) as error:
        raise _failure(profile, f"cannot be reached ({type(error).__name__})") from None
    try:
        reply = jsontext.decode(body[:_MAX_REPLY_BYTES])
    except HubError:
        reply = None
    return response.status_code, reply if isinstance(reply, dict) else {}


def _trust(ca: str | None) -> ssl.SSLContext:
    """The system's authorities too, since a private upstream often signs in at a public server."""
    context = ssl.create_default_context()
    if ca:
        context.load_verify_locations(ca)
    return context


def _read(profile: Profile, shape: type[T], status: int, reply: JsonObject) -> T:
    if status != 200:
        raise _failure(profile, f"answered with the status {status}")
    try:
        return msgspec.convert(reply, shape, strict=False)
    except msgspec.ValidationError as error:
        raise _failure(profile, f"gave an answer that cannot be used ({error})") from None


def _failure(profile: Profile, what: str) -> HubError:
    return HubError(Code.SOURCE_UNREACHABLE, f"The authorization server of profile {profile.name!r} {what}.")
