"""Other gateways, tuned: as shipped, both are many times slower, and beating that would prove nothing."""

import secrets
import sys
from pathlib import Path

import click

from bench.load import Load
from bench.servers.echo import REVISION, Echo, mcp_calls, mcp_headers
from bench.stage import PROGRAMS, Server, Stage, free_port, output_of

_CONTEXTFORGE_ADMIN = "admin@example.com"
_CONTEXTFORGE_SETTINGS = {
    # Like the hub, it checks a bearer and keeps a record of each call.
    "AUTH_REQUIRED": "true",
    "MCP_REQUIRE_AUTH": "true",
    "AUDIT_TRAIL_ENABLED": "true",
    "PERMISSION_AUDIT_ENABLED": "true",
    "SECURITY_LOGGING_ENABLED": "true",
    "SECURITY_LOGGING_LEVEL": "all",
    "METRICS_BUFFER_ENABLED": "false",
    # Only with sessions does it keep its connection to the upstream.
    "USE_STATEFUL_SESSIONS": "true",
    "MCP_CLIENT_CONNECT_MODE": "legacy",
    "CACHE_TYPE": "memory",
    # Nothing throttles it or works on the side.
    "RATE_LIMITING_ENABLED": "false",
    "TOOL_RATE_LIMIT": str(10**8),
    "COMPRESSION_ENABLED": "false",
    "DISABLE_ACCESS_LOG": "true",
    "LOG_LEVEL": "ERROR",
    "OTEL_ENABLE_OBSERVABILITY": "false",
    "MCPGATEWAY_CATALOG_ENABLED": "false",
    "MCPGATEWAY_CATALOG_AUTO_HEALTH_CHECK": "false",
    # The upstream is on loopback.
    "SSRF_ALLOW_LOCALHOST": "true",
    "PLATFORM_ADMIN_EMAIL": _CONTEXTFORGE_ADMIN,
}
_CONTEXTFORGE_SECRETS = (
    "JWT_SECRET_KEY",
    "AUTH_ENCRYPTION_SECRET",
    "BASIC_AUTH_PASSWORD",
    "PLATFORM_ADMIN_PASSWORD",
    "DEFAULT_USER_PASSWORD",
)


def start_fastmcp(stage: Stage, echo: Echo) -> tuple[Server, Load]:
    programs = install(stage, "fastmcp==4.2.12", "uvloop", "httptools")
    port, bearer = free_port(), secrets.token_hex()
    quiet = {
        "FASTMCP_CHECK_FOR_UPDATES": "off",
        "FASTMCP_TELEMETRY_MODE": "off",
        "FASTMCP_LOG_LEVEL": "ERROR",
    }
    command = [str(programs / "python"), str(PROGRAMS / "fastmcp_proxy.py"), str(port), echo.url, bearer]
    server = stage.start("fastmcp", command, port, quiet)
    return server, _calls_in_a_session(stage, f"{server.url}/mcp", "echo", bearer)


def start_contextforge(stage: Stage, echo: Echo) -> tuple[Server, Load]:
    programs = install(stage, "mcp-contextforge-gateway==1.1.0", python=">=3.12,<3.14")
    port = free_port()
    env = {
        **_CONTEXTFORGE_SETTINGS,
        # It insists on all four classes of character.
        **{name: f"Zz9!{secrets.token_urlsafe(36)}" for name in _CONTEXTFORGE_SECRETS},
        "DATABASE_URL": f"sqlite:///{stage.scratch('data') / 'gateway.db'}",
        "HOST": "127.0.0.1",
        "PORT": str(port),
    }
    mint = [str(programs / "python"), "-m", "mcpgateway.utils.create_jwt_token", "--admin", "--exp=1440"]
    mint += [f"--username={_CONTEXTFORGE_ADMIN}", f"--secret={env['JWT_SECRET_KEY']}"]
    bearer = output_of(mint, env, cwd=stage.folder).split()[-1]
    command = [str(programs / "mcpgateway"), "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    command += ["--loop", "uvloop", "--http", "httptools", "--no-access-log", "--log-level", "error"]
    server = stage.start("contextforge", command, port, env)
    upstream = {"name": "bench", "url": echo.url, "transport": "STREAMABLEHTTP", "visibility": "public"}
    stage.request("POST", f"{server.url}/gateways", upstream, {"Authorization": f"Bearer {bearer}"})
    return server, _calls_in_a_session(stage, f"{server.url}/mcp/", "bench-echo", bearer)


def install(stage: Stage, peer: str, *extras: str, python: str = sys.executable) -> Path:
    """The `bin` folder of the peer's own environment, which is built on first use."""
    home = stage.options.cache / f"{peer.replace('==', '-')}-{sys.implementation.cache_tag}"
    complete = home / "complete"
    if not complete.exists():
        click.echo(f"Installing {peer} into {home}", err=True)
        output_of(["uv", "venv", "--quiet", "--clear", "--python", python, home])
        output_of(["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", home, peer, *extras])
        complete.touch()
    return home / "bin"


def _calls_in_a_session(stage: Stage, url: str, tool: str, bearer: str) -> Load:
    headers = mcp_headers(bearer)
    hello = {"protocolVersion": REVISION, "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    initialize = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}
    headers["Mcp-Session-Id"] = stage.request("POST", url, initialize, headers).headers["Mcp-Session-Id"]
    stage.request("POST", url, {"jsonrpc": "2.0", "method": "notifications/initialized"}, headers)
    return mcp_calls(url, tool, headers)
