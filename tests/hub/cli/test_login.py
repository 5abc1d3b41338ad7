import stat

import pytest

from tests.hubs import PASSWORD


@pytest.fixture
def cli(cli):
    cli.env["HUB_TOKEN"] = None
    return cli


async def test_a_login_is_kept_privately_until_logout(cli, tmp_path):
    await cli("login", "admin", stdin=f"\ufeff{PASSWORD}\r\n")
    stored = tmp_path / ".config/hub/login.json"
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    cli.env["HUB_URL"] = None
    assert "administrator of main" in (await cli("whoami")).stdout

    await cli("logout")
    assert not stored.exists()
    assert "hub login" in await cli.refused("UNAUTHENTICATED", "whoami")


async def test_a_refused_invitation_does_not_send_its_holder_to_a_plain_login(cli):
    line = await cli.refused("UNAUTHENTICATED", "login", "--invitation", stdin=f"wrong\n{PASSWORD}\n")
    assert line.endswith("Ask whoever invited you. Then repeat `hub login --invitation`.")


async def test_a_stored_token_goes_to_no_other_address(cli, hub):
    await cli("login", stdin=PASSWORD)
    cli.env["HUB_URL"] = hub.url.replace("127.0.0.1", "localhost")
    assert "not signed in" in await cli.refused("UNAUTHENTICATED", "whoami")


async def test_the_token_in_the_environment_wins(cli, hub):
    await cli("login", stdin=PASSWORD)
    cli.env["HUB_TOKEN"] = (await hub.person("ada")).token
    assert (await cli.json("whoami"))["username"] == "ada"
