import json
import re

from tests.cli import Cli
from tests.hub.console.forms import tab
from tests.hub.harness.folders import write

CONFIGS = {
    "claude-code": ".mcp.json",
    "codex": ".codex/config.toml",
    "opencode": "opencode.json",
    "gemini": ".gemini/settings.json",
    "pi": ".pi/mcp.json",
}


async def test_the_oauth_form_names_no_token_and_lasts_until_the_token_is_asked_for(hub, tmp_path):
    own = {"url": f"{hub.url}/mcp", "headers": {"X-Team": "a", "Authorization": "Bearer ${HUB_AGENT_TOKEN}"}}
    cli = Cli(hub, tmp_path / "home")
    cli.cwd = write(tmp_path / "project", {".mcp.json": json.dumps({"mcpServers": {"hub": own}})})

    async def with_token(*options):
        await cli("connect", *CONFIGS, *options)
        return {name for name, file in CONFIGS.items() if "HUB_AGENT_TOKEN" in (cli.cwd / file).read_text()}

    assert await with_token() == set(CONFIGS)
    assert await with_token("--oauth") == await with_token() == set()
    assert json.loads((cli.cwd / ".mcp.json").read_text())["mcpServers"]["hub"]["headers"] == {"X-Team": "a"}
    assert json.loads((cli.cwd / "opencode.json").read_text())["mcp"]["hub"] == {
        "type": "remote",
        "url": own["url"],
    }
    assert "codex mcp login hub" in (await cli("connect", "codex")).stdout
    assert await with_token("--token") == set(CONFIGS)


async def test_connecting_again_keeps_a_persons_own_oauth_settings(hub, tmp_path):
    own = {"type": "remote", "url": f"{hub.url}/mcp", "oauth": {"clientId": "registered by hand"}}
    cli = Cli(hub, tmp_path / "home")
    cli.cwd = write(tmp_path / "project", {"opencode.json": json.dumps({"mcp": {"hub": own}})})
    await cli("connect", "opencode")
    assert json.loads((cli.cwd / "opencode.json").read_text())["mcp"]["hub"] == own


async def test_the_console_offers_the_oauth_form_to_the_harnesses_that_have_it(hub):
    async with tab(hub, "admin") as browser:
        page = (await browser.get("/console/connect")).text
    assert set(re.findall(r"hub connect (\S+) --oauth", page)) == set(CONFIGS)
