"""A call with an OAuth access token against the same call with an agent token, on one hub."""

import re
import secrets

import httpx2
from authlib.oauth2.rfc7636 import create_s256_code_challenge

from bench.contenders import CONNECTIONS, Contender, latencies, throughputs
from bench.servers.echo import mcp_calls, mcp_headers, start_echo
from bench.servers.hub import Hub, start_hub
from bench.stage import BenchError, Stage
from bench.table import Column, Table

_CALLBACK = "http://127.0.0.1/callback"


def run(stage: Stage) -> Table:
    echo, hub = start_echo(stage), start_hub(stage)
    hub.add_provider("echo", echo.url)
    with_oauth = mcp_calls(f"{hub.server.url}/mcp", "echo.echo", mcp_headers(_access_token(hub)))
    contenders = {
        "agent token": Contender(hub.server, hub.mcp_calls("echo.echo"), echo),
        "OAuth token": Contender(hub.server, with_oauth, echo),
    }
    baseline = ["agent token"]
    return Table(
        "Tool calls by kind of token",
        [
            Column(
                f"a second,\n{CONNECTIONS} connections", throughputs(contenders, stage.options), 0, baseline
            ),
            Column("median ms,\n1 connection", latencies(contenders, stage.options), 2, baseline),
        ],
    )


def _access_token(hub: Hub) -> str:
    """By the whole flow, with the administrator's session in the place of a browser's."""
    verifier = secrets.token_urlsafe(48)
    with httpx2.Client(base_url=hub.server.url, trust_env=False) as http:
        http.cookies[f"hub{http.base_url.port}"] = hub.admin_token
        client = {
            "client_id": http.post("/oauth/register", json={"redirect_uris": [_CALLBACK]}).json()["client_id"]
        }
        pkce = {"code_challenge": create_s256_code_challenge(verifier), "code_challenge_method": "S256"}
        page = http.get("/console/authorize", params=client | pkce | {"response_type": "code"})
        consent = {"_csrf": _found(r'name="csrf" content="(\w+)"', page), "allow": "yes", "scope": "main"}
        code = _found(r"\?code=(\w+)", http.post(page.url, data=consent))
        grant = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
        return str(http.post("/oauth/token", data=client | grant).json()["access_token"])


def _found(pattern: str, page: httpx2.Response) -> str:
    if (match := re.search(pattern, page.text)) is None:
        raise BenchError(f"The consent page answered {page.status_code}, without {pattern}.")
    return match[1]
