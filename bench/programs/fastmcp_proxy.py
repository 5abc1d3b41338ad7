# mypy: disable-error-code="import-not-found"
"""FastMCP's proxy at its fastest. It runs in the peer's own environment: PORT UPSTREAM_URL BEARER."""

import sys

import uvloop
from fastmcp import Client
from fastmcp.server import create_proxy
from fastmcp.server.auth.providers.jwt import StaticTokenVerifier


async def serve(port: str, upstream_url: str, bearer: str) -> None:
    verifier = StaticTokenVerifier({bearer: {"client_id": "bench", "scopes": []}})
    # Given a connected client, the proxy keeps that one session; given a URL, it opens one per call.
    async with Client(upstream_url) as upstream:
        await create_proxy(upstream, name="bench", auth=verifier).run_http_async(
            host="127.0.0.1",
            port=int(port),
            stateless_http=False,
            json_response=True,
            show_banner=False,
            log_level="error",
            uvicorn_config={"http": "httptools", "access_log": False},
        )


if __name__ == "__main__":
    uvloop.run(serve(*sys.argv[1:]))
