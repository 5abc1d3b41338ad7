import pytest
import trio

from hub.settings import Settings
from store.ids import MINUTE
from tests.cli import Cli
from tests.hub.console.forms import tab
from tests.hub.oauth.steps import query_of, signed_on, submit, through_provider
from tests.hubs import PASSWORD, refused


@pytest.fixture
def settings(sso):
    return sso


async def test_a_terminal_is_signed_in_once_and_only_after_a_new_sign_in_in_the_browser(hub):
    async def outcome(login, suffix=""):
        return await hub.anonymous.post("/v1/login/device/token", deviceCode=login["deviceCode"] + suffix)

    async with tab(hub, "admin") as browser:
        await hub.skip(MINUTE)
        login, declined, late = [await hub.anonymous.post("/v1/login/device") for _ in range(3)]
        typed = login["userCode"].lower().replace("-", " ")
        assert 'name="password"' in (await browser.get(login["verificationUriComplete"])).text
        assert (await submit(browser, "/console/device", code=typed, allow="yes")).status_code == 403
        assert await outcome(login) == {"status": "pending"}
        await browser.send_form("sign-in", username="admin", password=PASSWORD)
        await submit(browser, "/console/device", code=typed, allow="yes")
        await submit(browser, "/console/device", code=declined["userCode"])

    with refused("UNAUTHENTICATED"):
        await outcome(login, "x")
    assert (await outcome(login))["username"] == "admin"
    with refused("UNAUTHENTICATED"):
        await outcome(login)
    with refused("FORBIDDEN_ACTION", "declined"):
        await outcome(declined)
    await hub.skip(10 * MINUTE)
    with refused("UNAUTHENTICATED", "in time"):
        await outcome(late)


async def test_a_terminals_session_cannot_allow_the_next_terminal(hub):
    first, second = [await hub.anonymous.post("/v1/login/device") for _ in range(2)]
    async with tab(hub, "admin") as browser:
        await submit(browser, "/console/device", code=first["userCode"], allow="yes")
        session = await hub.anonymous.post("/v1/login/device/token", deviceCode=first["deviceCode"])
        [cookie] = browser.cookies.jar
        cookie.value = session["token"]
        assert "Needs me" in (await browser.get("/")).text
        answer = await submit(browser, "/console/device", code=second["userCode"], allow="yes")
    assert (answer.status_code, "sign in again" in answer.text) == (403, True)


async def test_a_person_without_a_password_logs_in_and_approves_through_the_browser(
    hub, tmp_path, monkeypatch
):
    await signed_on(hub, "ada")
    await hub.admin.decide(await hub.admin.post("/v1/roles/grant", username="ada", role="administrator"))
    proposal = await hub.admin.post("/v1/policy", policy={"callsPerMinute": 600})
    subjects, prompts = ["ada", "eve", "ada"], []

    async def person(link):
        async with tab(hub) as browser:
            start = (await browser.get(link)).text.split('href="/console/sso')[1].split('"')[0]
            start = f"/console/sso{start.replace('&amp;', '&')}"
            prompts.append(query_of((await browser.get(start)).headers["location"]).get("prompt"))
            page = await browser.get(
                await through_provider(browser, subjects.pop(0), start), follow_redirects=True
            )
            assert "Sign a terminal in" in page.text
            return await submit(browser, "/console/device", code=query_of(link)["code"], allow="yes")

    monkeypatch.setattr("webbrowser.open", lambda link: trio.from_thread.run(person, link))
    cli = Cli(hub, tmp_path)
    cli.env |= {"HUB_TOKEN": None, "DISPLAY": ":0"}
    assert "as ada" in (await cli("login", terminal=True)).stdout
    approve = "approve", proposal["approvalId"], "--yes"
    assert "someone other than ada" in await cli.refused("FORBIDDEN_ACTION", *approve, terminal=True)
    await cli(*approve, terminal=True)
    assert (await hub.admin.get("/v1/policy"))["callsPerMinute"] == 600
    assert prompts == [None, "login", "login"]


async def attempt(hub, password, forwarded_for):
    body, headers = {"username": "admin", "password": password}, {"x-forwarded-for": forwarded_for}
    return (await hub.anonymous.request("POST", "/v1/login", body, headers=headers)).status_code


@pytest.mark.parametrize(("settings", "status"), [({"proxies": 1}, 200), ({}, 429)])
async def test_only_a_proxys_own_word_tells_a_guesser_from_the_person(hub, status):
    guesses = [await attempt(hub, "a guess", f"198.51.100.{claimed}, 192.0.2.1") for claimed in range(6)]
    assert guesses == [401] * 5 + [429]
    assert await attempt(hub, PASSWORD, "192.0.2.2") == status


@pytest.mark.parametrize("settings", [{"proxies": 1}])
async def test_guessers_at_many_addresses_do_not_lock_out_the_persons_own(hub):
    assert await attempt(hub, PASSWORD, "192.0.2.200") == 200
    assert [await attempt(hub, "a guess", f"192.0.2.{host}") for host in range(31)][-1] == 429
    assert await attempt(hub, PASSWORD, "192.0.2.200") == 200


def test_a_public_address_that_the_hub_does_not_secure_itself_means_one_proxy():
    public = {"public_url": "https://hub.example.test"}
    ways = {}, public, public | {"tls_certificate": "hub.pem"}, public | {"proxies": 0}
    assert [Settings(**way).trusted_proxies for way in ways] == [0, 1, 0, 0]
