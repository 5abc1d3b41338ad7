from base64 import urlsafe_b64decode

import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, KeySet

from actors.credentials.oauth_http import Remote
from hub import settings as hub_settings
from hub.operations.host import Host, Reset, reset_password
from store import jsontext
from store.ids import HOUR, MINUTE
from tests.hub.console.forms import tab
from tests.hub.oauth.steps import signed_on, through_provider, with_query
from tests.hubs import PASSWORD, refused


@pytest.fixture
def settings(sso):
    return sso


async def map_groups(hub, **roles):
    return await hub.admin.post("/v1/policy", policy={"groupRoles": roles})


async def roles_of(api):
    return (await api.get("/v1/whoami"))["roles"]


async def test_a_person_is_their_subject_and_gets_no_role_and_nobody_elses_account(hub):
    first = await signed_on(hub, "s1", preferred_username="admin", email="admin@example.test")
    other = await signed_on(hub, "s2", preferred_username="admin", email="admin@example.test")
    renamed = await signed_on(hub, "s1", preferred_username="someone else")
    seen = [await api.get("/v1/whoami") for api in (first, other, renamed)]
    assert [(me["username"], me["roles"]) for me in seen] == [
        ("admin-2", {}),
        ("admin-3", {}),
        ("admin-2", {}),
    ]
    listed = {"username": "admin-2", "status": "active", "roles": {}, "subject": "s1"}
    assert listed in await hub.admin.get("/v1/users")
    async with tab(hub, "admin") as browser:
        assert ">s1</code>" in (await browser.get("/console/settings")).text
    with refused("STATE_CONFLICT", "is taken"):
        await hub.admin.post("/v1/users", username="admin-2", role="member")

    await hub.admin.post("/v1/users/admin-2/suspend")
    async with tab(hub) as browser:
        assert "is suspended" in (await browser.get(await through_provider(browser, "s1"))).text


async def test_the_console_tells_a_newcomer_to_ask_for_a_role(hub):
    async with tab(hub) as newcomer, tab(hub, "admin") as admin:
        await newcomer.get(await through_provider(newcomer, "new"))
        for home in ("/", "/console", "/console/"):
            assert "Ask an administrator to give new one" in (await newcomer.get(home)).text
        assert "no role" not in (await admin.get("/")).text


async def test_roles_follow_groups_once_the_mapping_is_approved(hub):
    proposal = await map_groups(hub, staff="guest", builders="member")
    mia = await signed_on(hub, "mia", groups=["staff", "builders", "other"])
    assert await roles_of(mia) == {}
    await hub.admin.decide(proposal)
    assert await roles_of(mia) == {"main": "member"}
    with refused("STATE_CONFLICT", "through a group"):
        await hub.admin.post("/v1/roles/revoke", username="mia")

    agent = await mia.agent()
    assert await roles_of(await signed_on(hub, "mia", groups="staff")) == {"main": "guest"}
    await hub.admin.decide(await map_groups(hub, builders="member"))
    assert await roles_of(mia) == {}
    with refused("UNAUTHENTICATED"):
        await roles_of(agent)

    await hub.admin.decide(await hub.admin.post("/v1/roles/grant", username="mia", role="guest"))
    assert await roles_of(await signed_on(hub, "mia", groups=["builders"])) == {"main": "guest"}


async def test_an_answer_with_a_wrong_state_issuer_nonce_browser_or_time_signs_nobody_in(hub):
    async def refusal(browser, address):
        response = await browser.get(address)
        assert response.status_code == 403
        return response.text

    async with tab(hub) as browser, tab(hub) as stranger:
        back = await through_provider(browser, "eve")
        assert "not started in this browser" in await refusal(browser, with_query(back, state="other"))
        assert "not started in this browser" in await refusal(stranger, back)
        assert "another issuer" in await refusal(browser, with_query(back, iss="https://example.test"))
        assert "invalid_grant" in await refusal(browser, with_query(back, code="other"))
        assert "nonce" in await refusal(browser, await through_provider(browser, "eve", nonce="other"))
        back = await through_provider(browser, "eve")
        await hub.skip(11 * MINUTE)
        assert "took too long" in await refusal(browser, back)
    assert [person["username"] for person in await hub.admin.get("/v1/users")] == ["admin"]


async def test_an_id_token_must_be_signed_by_the_provider_for_this_hub_and_be_fresh(hub, monkeypatch):
    """The provider's own token is changed on its way, and signed again with the key that the hub is given."""
    key, other_key, request = ECKey.generate_key(auto_kid=True), ECKey.generate_key(), Remote.request
    forged = {}

    async def tampered(remote, method, url, *more):
        status, reply = await request(remote, method, url, *more)
        if "id_token" in reply:
            claims = jsontext.decode(urlsafe_b64decode(reply["id_token"].split(".")[1] + "=="))
            header = {"alg": "ES256", "kid": key.kid}
            reply["id_token"] = jwt.encode(header, claims | forged["claims"], forged["key"])
        return status, KeySet([key]).as_dict(private=False) if "keys" in reply else reply

    monkeypatch.setattr(Remote, "request", tampered)
    async with tab(hub) as browser:
        for forged["claims"], forged["key"], status in (
            ({"aud": "another client"}, key, 403),
            ({"iss": "https://example.test"}, key, 403),
            ({"exp": 1}, key, 403),
            ({"auth_time": 1}, key, 403),
            ({}, other_key, 403),
            ({}, key, 303),
        ):
            back = await through_provider(browser, "eve", "/console/sso?fresh=1")
            assert (await browser.get(back)).status_code == status, forged["claims"]


class TestWithoutPasswords:
    @pytest.fixture
    def settings(self, sso):
        return sso | {"password_login": False}

    async def test_only_a_password_that_the_operator_has_just_set_works(self, hub):
        with refused("UNAUTHENTICATED", "single sign-on"):
            await hub.anonymous.post("/v1/login", username="admin", password=PASSWORD)
        with refused("UNAUTHENTICATED", "single sign-on"):
            await hub.anonymous.post("/v1/invitations/accept", invitation="any", password=PASSWORD)
        with refused("FORBIDDEN_ACTION", "takes no invitations"):
            await hub.admin.post("/v1/users", username="mia", role="member")
        await reset_password(Host(hub.services.writer, hub.services.db), Reset("admin", "a way back in"))
        assert await hub.anonymous.post("/v1/login", username="admin", password="a way back in")
        await hub.skip(HOUR + 1)
        with refused("UNAUTHENTICATED"):
            await hub.anonymous.post("/v1/login", username="admin", password="a way back in")


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"HUB_PASSWORD_LOGIN": "false"}, "nobody can sign in"),
        ({"HUB_OIDC_ISSUER": "https://example.test"}, "go together"),
        ({"HUB_OIDC_ISSUER": "http://example.test", "HUB_OIDC_CLIENT_ID": "hub"}, "https://"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, variables, cause):
    with refused("INVALID_PAYLOAD", cause):
        hub_settings.load(tmp_path / "hub.toml", variables)
