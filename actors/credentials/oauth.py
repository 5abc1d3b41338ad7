"""The hub as the client of an OAuth authorization server, which only a profile can name."""

from collections.abc import Mapping
from typing import Annotated, Self, TypeAlias, TypeVar

from attrs import field, frozen
from msgspec import Meta

from actors.credentials.oauth_http import Link, Remote, basic_authorization
from actors.upstream.masking import mask_json
from actors.writer import Clock
from store.credentials.tokens import Token
from store.errors import Code, HubError
from store.ids import SECOND
from store.profiles import Profile

_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"

T = TypeVar("T")
_Seconds: TypeAlias = Annotated[int, Meta(ge=0, le=2**40)]
_Word: TypeAlias = Annotated[str, Meta(pattern=r"^[ -~]{1,16384}\Z")]


@frozen
class DeviceCode:
    device_code: _Word = field(repr=False)
    user_code: _Word
    verification_uri: Link
    expires_in: _Seconds
    verification_uri_complete: Link | None = None
    interval: _Seconds = 5


@frozen
class _Issued:
    access_token: _Word = field(repr=False)
    expires_in: _Seconds | None = None
    refresh_token: _Word | None = field(default=None, repr=False)


@frozen
class AuthorizationServer:
    """A refusal is SOURCE_LOGIN_EXPIRED with OAuth's own code as `oauthError`; other failures may pass."""

    profile: Profile
    clock: Clock
    token_url: str
    device_url: str | None
    authorize_url: str | None

    @classmethod
    async def of(cls, profile: Profile, clock: Clock) -> Self:
        if profile.oauth_token_url:
            return cls(
                profile, clock, profile.oauth_token_url, profile.oauth_device_url, profile.oauth_authorize_url
            )
        if profile.oauth_issuer is None:
            message = (
                f"Profile {profile.name!r} names no authorization server. Its operator sets oauth_issuer."
            )
            raise HubError(Code.INVALID_PROFILE, message)
        found = await _remote(profile).discover(profile.oauth_issuer)
        return cls(
            profile,
            clock,
            found.token_endpoint,
            found.device_authorization_endpoint,
            found.authorization_endpoint,
        )

    async def client_token(self, client_secret: str) -> Token:
        return await self.grant({"grant_type": "client_credentials", **self.scope}, client_secret)

    async def refresh(self, refresh_token: str) -> Token:
        return await self.grant({"grant_type": "refresh_token", "refresh_token": refresh_token})

    async def device_code(self) -> DeviceCode:
        if self.device_url is None:
            message = f"The authorization server of profile {self.profile.name!r} offers no device login."
            raise HubError(Code.INVALID_PROFILE, message)
        return await self._post(DeviceCode, self.device_url, self.scope, None)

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
    def scope(self) -> dict[str, str]:
        return {"scope": self.profile.oauth_scope} if self.profile.oauth_scope else {}

    @property
    def resource(self) -> dict[str, str]:
        resource = self.profile.url if self.profile.oauth_resource is None else self.profile.oauth_resource
        return {"resource": resource} if resource else {}

    async def _post(self, shape: type[T], url: str, form: Mapping[str, str], client_secret: str | None) -> T:
        profile, fields, headers = self.profile, {**form, **self.resource}, {}
        if client_secret is None:
            fields["client_id"] = profile.oauth_client_id or ""
        else:
            headers = basic_authorization(profile.oauth_client_id or "", client_secret)
        status, reply = await _remote(profile).request("POST", url, fields, headers)
        # Some servers send their refusals with the status 200.
        if status in (200, 400, 401, 403) and isinstance(error := reply.get("error"), str):
            sent = [client_secret, form.get("refresh_token"), form.get("device_code"), form.get("code")]
            code = mask_json(error, sent)[:40]
            message = f"The authorization server of profile {profile.name!r} refused ({code!r})."
            raise HubError(Code.SOURCE_LOGIN_EXPIRED, message, oauthError=code)
        return _remote(profile).read(shape, status, reply)


def _remote(profile: Profile) -> Remote:
    return Remote(f"The authorization server of profile {profile.name!r}", profile.ca)
