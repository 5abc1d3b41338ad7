"""Asking another party to a sign-in for JSON: bounded in time and size, with no redirect and no proxy."""

import base64
import ssl
from collections.abc import Mapping
from typing import Annotated, TypeAlias, TypeVar
from urllib.parse import quote, urlsplit

import msgspec
import trio
from attrs import frozen
from msgspec import Meta

from store import jsontext
from store.addresses import is_private_url
from store.errors import Code, HubError
from store.jsontext import JsonObject

PATIENCE_SECONDS = 20
_MAX_REPLY_BYTES = 256 * 1024

T = TypeVar("T")
Link: TypeAlias = Annotated[str, Meta(pattern=r"^https?://[!-~]{1,2000}\Z")]


@frozen
class Metadata:
    issuer: str
    token_endpoint: Link
    device_authorization_endpoint: Link | None = None
    authorization_endpoint: Link | None = None
    jwks_uri: Link | None = None
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


@frozen
class Remote:
    title: str  # how a message about it begins
    ca: str | None = None

    async def discover(self, issuer: str, *, openid: bool = False) -> Metadata:
        url = urlsplit(issuer.rstrip("/"))
        plain = f"{url.scheme}://{url.netloc}/.well-known/oauth-authorization-server{url.path}"
        status, reply = (404, {}) if openid else await self.request("GET", plain)
        if status != 200:
            status, reply = await self.request("GET", f"{url.geturl()}/.well-known/openid-configuration")
        found = self.read(Metadata, status, reply)
        if found.issuer.rstrip("/") != url.geturl():
            raise self.failure("gave the metadata of another issuer")
        logins = found.device_authorization_endpoint, found.authorization_endpoint
        for endpoint in filter(None, (found.token_endpoint, found.jwks_uri, *logins)):
            # Only a server on loopback may point to plain HTTP on loopback.
            if not (is_private_url(endpoint) and endpoint.startswith(("https:", f"{url.scheme}:"))):
                raise self.failure("names an endpoint that is not HTTPS")
        return found

    async def get(self, shape: type[T], url: str) -> T:
        return self.read(shape, *await self.request("GET", url))

    async def request(
        self,
        method: str,
        url: str,
        form: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> tuple[int, JsonObject]:
        """The status and the JSON object, if there is one."""
        import httpx2  # only a hub with such sign-ins needs its memory

        body = bytearray()
        sent = {"accept": "application/json", "accept-encoding": "identity", **(headers or {})}
        try:
            with trio.fail_after(PATIENCE_SECONDS):
                trust = await trio.to_thread.run_sync(self._trust)
                async with (
                    httpx2.AsyncClient(verify=trust, trust_env=False, timeout=None) as http,
                    http.stream(method, url, data=form, headers=sent) as response,
                ):
                    async for chunk in response.aiter_raw():
                        body += chunk
                        if len(body) > _MAX_REPLY_BYTES:
                            break
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, trio.TooSlowError) as error:
            raise self.failure(f"cannot be reached ({type(error).__name__})") from None
        try:
            reply = jsontext.decode(body[:_MAX_REPLY_BYTES])
        except HubError:
            reply = None
        return response.status_code, reply if isinstance(reply, dict) else {}

    def read(self, shape: type[T], status: int, reply: JsonObject) -> T:
        if status != 200:
            raise self.failure(f"answered with the status {status}")
        try:
            return msgspec.convert(reply, shape, strict=False)
        except msgspec.ValidationError as error:
            raise self.failure(f"gave an answer that cannot be used ({error})") from None

    def failure(self, what: str) -> HubError:
        return HubError(Code.SOURCE_UNREACHABLE, f"{self.title} {what}.")

    def _trust(self) -> ssl.SSLContext:
        """The system's authorities too, since a private upstream often signs in at a public server."""
        context = ssl.create_default_context()
        if self.ca:
            context.load_verify_locations(self.ca)
        return context


def basic_authorization(client_id: str, client_secret: str) -> dict[str, str]:
    pair = ":".join(quote(part, safe="") for part in (client_id, client_secret))
    return {"authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
