from tests.hub.console.forms import tab
from tests.hub.oauth.steps import onward, query_of, submit, with_query
from tests.hub.providers.conftest import authority, sent_by  # noqa: F401
from tests.hub.providers.test_oauth import with_login
from tests.hubs import refused


async def test_a_call_without_a_login_gives_the_link_that_connects_one(hub, upstream, authority, sent_by):  # noqa: F811
    await with_login(hub, upstream, authority)
    mia, _ = await hub.person("mia"), await hub.person("gus", "guest")
    with refused("SOURCE_LOGIN_EXPIRED") as lacking:
        await (await mia.agent()).call("up.mirror")
    link = lacking.value.details["link"]
    assert link in lacking.value.message

    async with tab(hub, "mia") as browser, tab(hub, "admin") as other, tab(hub, "gus") as guest:
        assert (await submit(guest, link)).status_code == 403
        assert "your own calls only" in (await browser.get(link)).text
        there = onward(await submit(browser, link))
        assert query_of(there)["resource"] == authority.forms[0]["resource"]
        back = (await browser.post(there, data={"user": "mia upstream"})).headers["location"]
        assert (await other.get(back)).status_code == 403
        for change in ({"state": "other"}, {"iss": "https://example.test"}):
            assert (await browser.get(with_query(back, **change))).status_code == 403
        assert "up is connected" in (await browser.get(back)).text
        assert "invalid_grant" in (await browser.get(back)).text

    assert authority.issued[-1]["user"] == "mia upstream"
    assert await sent_by(mia) == authority.issued[-1]["access_token"]
    assert await sent_by(hub.admin) == authority.issued[0]["access_token"]
