import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager

import flask
import pytest
import trio
import trustme
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from werkzeug.serving import make_server

from store.errors import HubError
from store.ids import DAY, HOUR, MINUTE
from store.oauth import clients
from tests.hub.console.forms import tab
from tests.hub.oauth.steps import CALLBACK, Client, onward, query_of, submit
from tests.hub.providers.steps import stored_bytes
from tests.hubs import local_hub, refused


@pytest.fixture
async def client(hub):
    return await Client.registered(hub)


async def is_dead(client, tokens):
    with refused("UNAUTHENTICATED"):
        await client.api(tokens).get("/v1/whoami")
    return (await client.refresh(tokens))["error"] == "invalid_grant"


async def test_the_challenge_leads_to_the_metadata(hub):
    challenge = (await hub.anonymous.request("POST", "/mcp", {})).headers["www-authenticate"]
    resource = (await hub.anonymous.http.get(challenge.split('resource_metadata="')[1].split('"')[0])).json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{hub.url}/mcp", [hub.url])
    server = (await hub.anonymous.http.get("/.well-known/oauth-authorization-server")).json()
    assert (server["issuer"], server["code_challenge_methods_supported"]) == (hub.url, ["S256"])
    assert not server["client_id_metadata_document_supported"]


async def test_the_token_is_one_agent_token_of_one_scope_however_often_it_is_refreshed(hub, client):
    await hub.scope("lab")
    await hub.person("admin", "administrator", "lab")
    first = tokens = await client.tokens("admin", "lab")
    for _ in range(3):
        tokens = await client.refresh(tokens, scope="whatever it asked for")
    me = await client.api(tokens).get("/v1/whoami")
    assert (me["tokenKind"], me["roles"]) == ("agent", {"lab": "administrator"})
    with refused("FORBIDDEN_ACTION"):
        await client.api(tokens).post("/v1/tokens", name="more")
    with refused("UNAUTHENTICATED"):
        await client.api(first).get("/v1/whoami")
    assert not any(part.encode() in stored_bytes(hub.folder) for part in tokens["refresh_token"].split("."))

    [listed] = await hub.admin.get("/v1/tokens")
    assert (listed["name"], listed["clientId"], listed["scope"]) == ("Editor", client.id, "lab")
    await hub.admin.post(f"/v1/tokens/{listed['id']}/revoke")
    assert await is_dead(client, tokens)


async def test_consent_names_the_client_as_text_and_declining_tells_it_so(hub):
    client = await Client.registered(hub, client_name="<b>Editor</b>\u202e")
    async with tab(hub, "admin") as browser:
        page = (await browser.get(client.request())).text
        assert "Allow &lt;b&gt;Editor&lt;/b&gt;?" in page
        assert CALLBACK in page
        assert (
            await browser.post(client.request(), data={"allow": "yes", "scope": "main"})
        ).status_code == 403
        assert (await submit(browser, client.request(), allow="yes", scope="other")).status_code == 403
        answer = query_of(onward(await submit(browser, client.request())))
    assert (answer["error"], answer["state"], answer["iss"]) == ("access_denied", "a state & more", hub.url)
    assert "code" not in answer


async def test_a_bad_authorization_request_sends_the_browser_nowhere(hub, client):
    async with tab(hub, "admin") as browser:
        for change in (
            {"redirect_uri": f"{CALLBACK}/other"},
            {"redirect_uri": "https://example.test/callback"},
            {"redirect_uri": "http://127.0.0.1:33418@example.test/callback"},
            {"resource": "https://example.test/mcp"},
            {"code_challenge_method": "plain"},
            {"code_challenge_method": ""},
            {"code_challenge": "", "code_challenge_method": ""},
            {"response_type": "token"},
            {"client_id": "unknown"},
        ):
            response = await submit(browser, client.request(**change), allow="yes", scope="main")
            assert (response.status_code, response.headers.get("refresh")) == (400, None), change
        other_port = client.request(redirect_uri="http://127.0.0.1:5000/callback")
        answer = onward(await submit(browser, other_port, allow="yes", scope="main"))
        assert answer.startswith("http://127.0.0.1:5000/callback?code=")


async def test_a_code_needs_its_client_address_verifier_and_resource_and_works_once(hub, client):
    code, stranger = await client.code(), await Client.registered(hub)
    for change, error in (
        ({"code_verifier": "x" * 43}, "invalid_grant"),
        ({"code_verifier": ""}, "invalid_request"),
        ({"redirect_uri": "http://127.0.0.1:5000/callback"}, "invalid_grant"),
        ({"client_id": stranger.id}, "invalid_grant"),
        ({"client_id": "unknown"}, "invalid_client"),
        ({"resource": "https://example.test/mcp"}, "invalid_target"),
    ):
        assert (await client.trade(code, **change))["error"] == error, change
    tokens = await client.trade(code)
    assert (await client.api(tokens).get("/v1/whoami"))["username"] == "admin"
    assert (await client.trade(code))["error"] == "invalid_grant"
    assert await is_dead(client, tokens)


async def test_odd_text_in_any_field_is_an_oauth_error_and_never_a_fault(hub, client):
    code = await client.code()
    good = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": CALLBACK,
        "code_verifier": client.verifier,
    }
    for field in (*good, "client_id", "client_secret", "resource"):
        answer = await client.post("/oauth/token", **good | {field: 'é"\\\0\r\n'})
        assert isinstance(answer["error"], str), field
    async with tab(hub, "admin") as browser:
        answer = onward(await submit(browser, client.request(state='é"\r\nx: y'), allow="yes", scope="main"))
    assert query_of(answer)["state"] == 'é"\r\nx: y'


async def test_a_refresh_token_used_twice_ends_its_family(hub, client):
    first, answers = await client.tokens(), []
    assert (await (await Client.registered(hub)).refresh(first))["error"] == "invalid_grant"

    async def refresh():
        answers.append(await client.refresh(first))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(refresh)
        nursery.start_soon(refresh)
    [winner] = [answer for answer in answers if answer.get("error") != "invalid_grant"]
    assert await is_dead(client, winner)
    [entry] = (await hub.admin.get("/v1/audit", action="token.revoke"))["items"]
    assert entry["facts"] == {"reason": "its refresh token was used twice"}


async def test_a_code_a_token_and_a_family_each_expire(hub, client):
    code, tokens = await client.code(), await client.tokens()
    await hub.skip(5 * MINUTE)
    assert (await client.trade(code))["error"] == "invalid_grant"
    await hub.skip(HOUR)
    with refused("UNAUTHENTICATED"):
        await client.api(tokens).get("/v1/whoami")
    tokens = await client.refresh(tokens)
    assert tokens["expires_in"] == 3600
    await hub.skip(30 * DAY)
    assert await is_dead(client, tokens)


async def test_a_client_gives_up_either_token_and_suspension_ends_codes_and_families(hub, client):
    stranger = await Client.registered(hub)
    for which in ("access_token", "refresh_token"):
        tokens = await client.tokens()
        await stranger.post("/oauth/revoke", token=tokens[which])
        assert await client.api(tokens).get("/v1/whoami")
        assert await client.post("/oauth/revoke", token=tokens[which]) == {}
        assert await is_dead(client, tokens)
    await hub.person("mia")
    code, tokens = await client.code("mia"), await client.tokens("mia")
    await hub.admin.post("/v1/users/mia/suspend")
    assert (await client.trade(code))["error"] == "invalid_grant"
    assert await is_dead(client, tokens)


@pytest.mark.parametrize("settings", [{"max_unused_oauth_clients": 2}])
async def test_registration_is_checked_and_bounded_but_keeps_clients_that_were_allowed(hub, client):
    async def register(body):
        return await hub.anonymous.request("POST", "/oauth/register", body)

    for address in (
        "javascript:/alert",
        "http://example.test/",
        "https://a.test/#x",
        "https://a.test@b.test/",
        "",
    ):
        assert (await register({"redirect_uris": [address]})).json()["error"] == "invalid_redirect_uri"
    for body in (b"[", b"\xff", {"redirect_uris": []}, {"redirect_uris": [CALLBACK] * 11}):
        assert (await register(body)).json()["error"] == "invalid_client_metadata"
    tokens, unused = await client.tokens(), await Client.registered(hub)
    own_schemes = {"redirect_uris": ["editor://app.example/callback", "test.example.app:/done"]}
    assert {(await register(own_schemes)).status_code for _ in range(52)} == {201, 429}
    assert (await unused.trade("code"))["error"] == "invalid_client"
    assert "access_token" in await client.refresh(tokens)


@hypothesis_settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("/@:.\\#?;1a \n", max_size=6))
def test_nothing_after_a_loopback_host_makes_it_another_address(extra):
    client = clients.Client("id", "name", ["http://127.0.0.1/callback"])
    is_port = extra[:1] == ":" and extra[1:].isdigit()
    assert client.may_redirect_to(f"http://127.0.0.1{extra}/callback") == (not extra or is_port)
    with pytest.raises(HubError):
        clients.described("id", clients.Description((f"http://a{extra}",)))


@contextmanager
def documents(tmp_path, monkeypatch):
    """A host with client metadata documents, and the requests that it got."""
    authority, tls, app, asked = (
        trustme.CA(),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        flask.Flask(__name__),
        [],
    )
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))

    @app.get("/<name>")
    def document(name):
        asked.append(name)
        if name == "moved":
            return flask.redirect("/editor")
        if name == "nameless":
            return {"client_id": flask.request.url, "redirect_uris": [CALLBACK]}
        return {
            "client_id": f"{flask.request.host_url}editor",
            "client_name": "Editor",
            "redirect_uris": [CALLBACK],
        }

    server = make_server("127.0.0.1", 0, app, ssl_context=tls)
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield f"127.0.0.1:{server.server_port}", asked
    finally:
        server.shutdown()
        thread.join()


async def test_a_client_may_be_described_by_a_document_on_a_listed_host(hub, tmp_path, monkeypatch):
    with documents(tmp_path, monkeypatch) as (host, asked):
        async with tab(hub, "admin") as browser:
            assert (await browser.get(Client(hub, f"https://{host}/editor").request())).status_code == 403
        assert not asked
        async with (
            local_hub(tmp_path / "lists", oauth_client_hosts=host) as lists,
            tab(lists, "admin") as browser,
        ):
            for name, cause in (
                ("impostor", "another client"),
                ("moved", "status 302"),
                ("nameless", "client_name"),
            ):
                assert cause in (await browser.get(Client(lists, f"https://{host}/{name}").request())).text
            client = Client(lists, f"https://{host}/editor")
            assert "access_token" in await client.refresh(await client.tokens())


def test_authlib_is_not_loaded_until_it_is_needed():
    code = (
        "import sys, hub.server, hub.api.routes as routes, hub.console.pages as pages;"
        "routes.all_routes(); pages.all_pages(); print('authlib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
