import subprocess
import sys

import pytest

from tests.hub.console.forms import tab
from tests.hubs import PASSWORD


def test_a_hub_starts_without_loading_the_console():
    script = (
        "import sys, hub.server, hub.api.routes as r; r.all_routes(); print('hub.console' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


async def test_signing_in_leads_back_to_the_page_that_was_asked_for(hub):
    async with tab(hub) as visitor:
        asked = await visitor.get("/console/work?phase=failed")
        assert 'name="_back" value="/console/work?phase=failed"' in asked.text
        reply = await visitor.send_form(
            "sign-in", username="admin", password=PASSWORD, _back="/console/work?phase=failed"
        )
        assert reply.headers["location"] == "/console/work?phase=failed"
        assert "HttpOnly" in reply.headers["set-cookie"]
        assert "SameSite=Lax" in reply.headers["set-cookie"]
        page = await visitor.get("/")
        assert "Needs me" in page.text
        assert "default-src 'none'" in page.headers["content-security-policy"]


@pytest.mark.parametrize(
    "back", ["//other.example", "/\\other.example", "https://other.example", "/\t/other"]
)
async def test_signing_in_never_leads_to_another_site(hub, back):
    async with tab(hub) as visitor:
        reply = await visitor.send_form("sign-in", username="admin", password=PASSWORD, _back=back)
        assert reply.headers["location"] == "/console/work"


async def test_a_form_without_its_token_or_from_another_origin_does_nothing(hub):
    async with tab(hub, "admin") as admin:
        proof = {"_csrf": await admin.csrf()}
        for data, site in ({}, "same-origin"), ({"_csrf": "é"}, "same-origin"), (proof, "same-site"):
            reply = await admin.post("/console/do/sign-out", data=data, headers={"sec-fetch-site": site})
            assert reply.status_code == 403
        assert "Needs me" in (await admin.get("/")).text


async def test_signing_out_ends_the_session_itself(hub):
    async with tab(hub, "admin") as admin:
        [token] = admin.cookies.values()
        await admin.send_form("sign-out")
        assert (
            await admin.get("/v1/whoami", headers={"authorization": f"Bearer {token}"})
        ).status_code == 401


async def test_only_a_session_token_in_the_cookie_signs_in(hub):
    agent = await hub.admin.agent()
    async with tab(hub, "admin") as admin:
        [name] = admin.cookies.keys()
        assert (await admin.get("/v1/whoami")).status_code == 401
        for headers in {"cookie": f"{name}={agent.token}"}, {"authorization": f"Bearer {hub.admin.token}"}:
            assert "Needs me" not in (await hub.anonymous.http.get("/", headers=headers)).text
