"""A client's and a person's steps through a sign-in, without a browser."""

import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from authlib.oauth2.rfc7636 import create_s256_code_challenge

from tests.hub.console.forms import tab
from tests.hubs import Api

CALLBACK = "http://127.0.0.1:33418/callback"


def query_of(address):
    return dict(parse_qsl(urlsplit(address).query))


def with_query(address, **changes):
    return urlsplit(address)._replace(query=urlencode(query_of(address) | changes)).geturl()


def onward(response):
    return response.headers["refresh"].removeprefix("0; url=")


async def submit(browser, address, **fields):
    return await browser.post(address, data={"_csrf": await browser.csrf()} | fields)


class Client:
    def __init__(self, hub, client_id):
        self.hub, self.id, self.verifier = hub, client_id, secrets.token_urlsafe(48)

    @classmethod
    async def registered(cls, hub, **description):
        wanted = {"client_name": "Editor", "redirect_uris": [CALLBACK]} | description
        return cls(hub, (await hub.anonymous.request("POST", "/oauth/register", wanted)).json()["client_id"])

    def request(self, **changes):
        asked = {
            "response_type": "code",
            "client_id": self.id,
            "redirect_uri": CALLBACK,
            "state": "a state & more",
            "code_challenge": create_s256_code_challenge(self.verifier),
            "code_challenge_method": "S256",
            "resource": f"{self.hub.url}/mcp",
        }
        return f"/console/authorize?{urlencode(asked | changes)}"

    async def code(self, username="admin", scope="main"):
        async with tab(self.hub, username) as browser:
            return query_of(onward(await submit(browser, self.request(), allow="yes", scope=scope)))["code"]

    async def post(self, path, **form):
        return (await self.hub.anonymous.http.post(path, data={"client_id": self.id} | form)).json()

    async def trade(self, code, **changes):
        form = {"code": code, "redirect_uri": CALLBACK, "code_verifier": self.verifier} | changes
        return await self.post("/oauth/token", grant_type="authorization_code", **form)

    async def refresh(self, tokens, **more):
        return await self.post(
            "/oauth/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **more
        )

    async def tokens(self, *who):
        return await self.trade(await self.code(*who))

    def api(self, tokens):
        return Api(self.hub.anonymous.http, tokens["access_token"])


async def through_provider(browser, subject, start="/console/sso", **changes):
    """The address to which the identity provider sends the browser back."""
    there = with_query((await browser.get(start)).headers["location"], **changes)
    return (await browser.post(there, data={"sub": subject})).headers["location"]


async def signed_on(hub, subject, **claims):
    """The session of a person who has come through the identity provider."""
    async with tab(hub) as browser:
        await browser.put(f"{hub.services.settings.oidc_issuer}/users/{subject}", json=claims)
        response = await browser.get(await through_provider(browser, subject))
        assert response.status_code == 303, response.text
        [token] = response.cookies.values()
        return Api(hub.anonymous.http, token)
