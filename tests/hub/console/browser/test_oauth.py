"""The official SDK's OAuth client, given only the hub's address, and a person at a real browser."""

import httpx2
import pytest
from mcp import Client
from mcp.client.auth import AuthorizationCodeResult, OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import OAuthClientMetadata

from tests.hub.oauth.steps import CALLBACK, query_of
from tests.hubs import Api, hub_process
from tests.identity_provider import identity_provider


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


class Person:
    """Signs on and allows the client once, and then walks away."""

    def __init__(self, page):
        self.page, self.asked = page, 0
        page.route(f"{CALLBACK}*", lambda route: route.fulfill(body="Done."))

    async def visit(self, address):
        self.asked += 1
        if self.asked > 1:
            raise ConnectionAbortedError
        self.page.goto(address)
        self.page.get_by_role("link", name="Use single sign-on").click()
        self.page.get_by_placeholder("sub").fill("mia")
        self.page.get_by_role("button", name="Authorize").click()
        assert self.page.get_by_role("heading", name="Allow Test editor?").text_content()
        assert self.page.get_by_label("Scope").input_value() == "main"
        self.page.get_by_role("button", name="Allow").click()
        self.page.wait_for_url(f"{CALLBACK}*")

    async def brought_back(self):
        return AuthorizationCodeResult(**query_of(self.page.url))


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
async def hub(tmp_path, upstream):
    with identity_provider() as issuer:
        sso = {"HUB_OIDC_ISSUER": issuer, "HUB_OIDC_CLIENT_ID": "hub", "HUB_OIDC_CLIENT_SECRET": "a secret"}
        async with hub_process(tmp_path / "data", **sso) as hub:
            await hub.anonymous.http.put(f"{issuer}/users/mia", json={"groups": ["builders"]})
            await hub.admin.decide(
                await hub.admin.post("/v1/policy", policy={"groupRoles": {"builders": "member"}})
            )
            await hub.provider("up", upstream.http())
            yield hub


async def test_the_sdk_registers_signs_in_calls_refreshes_and_is_cut_off(hub, page):
    person, storage = Person(page), Storage()
    described = OAuthClientMetadata(client_name="Test editor", redirect_uris=[CALLBACK])
    auth = OAuthClientProvider(f"{hub.url}/mcp", described, storage, person.visit, person.brought_back)

    async def echo():
        async with (
            httpx2.AsyncClient(auth=auth, trust_env=False) as http,
            Client(streamable_http_client(f"{hub.url}/mcp", http_client=http)) as client,
        ):
            return (await client.call_tool("up.echo", {"text": "hello"})).content[0].text

    assert "hello" in await echo()
    first, auth.context.token_expiry_time = storage.tokens, 1
    assert "hello" in await echo()
    assert (person.asked, storage.tokens.refresh_token != first.refresh_token) == (1, True)

    session = next(c["value"] for c in page.context.cookies() if c["value"].startswith("hub_session_"))
    mia = Api(hub.anonymous.http, session)
    [token] = await mia.get("/v1/tokens")
    await mia.post(f"/v1/tokens/{token['id']}/revoke")
    with pytest.RaisesGroup(ConnectionAbortedError, flatten_subgroups=True, allow_unwrapped=True):
        await echo()
    assert person.asked == 2
