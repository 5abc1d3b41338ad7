import json
import re

import pytest
import trio

from tests.cli import Cli
from tests.hub.providers.steps import write_profile
from tests.upstreams import TOOLS, until


@pytest.fixture
def cli(hub, tmp_path):
    return Cli(hub, tmp_path)


async def test_drift_is_listed_and_refreshed(cli, hub, upstream):
    await hub.provider("up", upstream.http())
    assert "is as it was approved" in (await cli("provider", "refresh", "up")).stdout
    upstream.set_tools(TOOLS[1:])
    assert "waits for approval" in (await cli("provider", "refresh", "up")).stdout
    assert "echo removed" in (await cli("provider", "list")).stdout
    assert "is approved" in (await cli("provider", "refresh", "up", "--yes")).stdout
    assert (await cli.json("provider", "list"))[0]["drift"] is None


async def test_a_secret_is_set_from_stdin_listed_and_removed(cli, hub, upstream, sent_by):
    await hub.provider("up", upstream.http(), credential="the-first-secret")
    await cli("credential", "set", "up", stdin="the-second-secret\r\n")
    assert await sent_by(hub.admin) == "the-second-secret"
    await cli("credential", "remove", "up")
    assert "missing" in (await cli("credential", "list")).stdout
    await cli("provider", "refresh", "up", "--credential", "--yes", stdin="the-third-secret")
    assert await sent_by(hub.admin) == "the-third-secret"


async def test_adding_a_provider_and_logging_in_lead_through_a_device_login(
    cli, hub, upstream, authority, tmp_path
):
    async def sign_in_twice():
        for number in range(2):
            await until(lambda number=number: len(authority.devices) > number)
            authority.sign_in([*authority.devices.values()][number]["user_code"])

    write_profile(hub, "up", upstream.http() | authority.profile("public"))
    (declaration := tmp_path / "up.json").write_text(json.dumps({"credential": {"mode": "oauth-login"}}))
    async with trio.open_nursery() as nursery:
        nursery.start_soon(sign_in_twice)
        await cli("provider", "add", "up", "--profile", "up", "--declaration", str(declaration), "--yes")
        assert f"Open {authority.url}/activate" in (await cli("credential", "login", "up")).output
    assert len(authority.issued) == 2
    assert await hub.admin.call("up.mirror")


async def test_a_reviewer_sees_where_a_provider_goes_now_and_where_it_would_go(hub, upstream, tmp_path):
    await hub.provider("up", address := upstream.http())
    write_profile(hub, "up", {"url": address["url"] + "/v2"})
    approval_id = (await hub.admin.post("/v1/providers/up/refresh"))["approvalId"]
    shown = (await Cli(hub, tmp_path)("approvals", approval_id)).stdout
    assert re.findall(r'^(\w+) .*"url":".*/(mcp.*?)"', shown, re.MULTILINE) == [
        ("profile", "mcp/v2"),
        ("replacedProfile", "mcp"),
    ]
    assert address["url"] not in str(await (await hub.person("mia")).get(f"/v1/approvals/{approval_id}"))
