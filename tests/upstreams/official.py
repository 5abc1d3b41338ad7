"""A server on the official SDK.

    python official.py                       stdio
    python official.py --http [--tls PEM]    prints its port, and serves until stdin closes

Over HTTP it wants `Authorization: Bearer TOKEN`, and has these endpoints:

    /modern/mcp      as the SDK serves by default, so a client that probes gets 2026-07-28
    /stateful/mcp  /json/mcp  /stateless/mcp  /resumable/mcp      only the handshake era
"""

import argparse
import contextlib
import os
import socket
import sys
import threading
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.server.streamable_http import EventMessage, EventStore
from pydantic import BaseModel, Field
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Mount

TOKEN = "official-bearer-token"


class Person(BaseModel):
    name: str


def ask_name() -> Elicit[Person]:
    return Elicit("Your name?", Person)


def build():
    server = MCPServer("official", log_level="ERROR")

    @server.tool()
    def add(a: int, b: int) -> int:
        return a + b

    @server.tool()
    def locate(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
        return region

    @server.tool()
    def greet(person: Annotated[Person, Resolve(ask_name)]) -> str:
        return f"hello {person.name}"

    @server.tool()
    async def work(ctx: Context) -> str:
        await ctx.report_progress(1, 2)
        await ctx.close_sse_stream()  # only the resumable endpoint does so
        return ctx.protocol_version

    @server.tool()
    async def announce(ctx: Context) -> str:
        await ctx.notify_tools_changed()
        await ctx.session.send_tool_list_changed()
        return "announced"

    @server.tool()
    async def ping_client(ctx: Context) -> str:
        await ctx.session.send_ping()  # it goes by the session's own stream, not the request's
        return "pong"

    return server


class Replay(EventStore):
    def __init__(self):
        self.events = []

    async def store_event(self, stream_id, message):
        self.events.append((stream_id, message))
        return str(len(self.events))

    async def replay_events_after(self, last_event_id, send_callback):
        stream_id = self.events[int(last_event_id) - 1][0]
        for number, (stream, message) in enumerate(self.events, 1):
            if number > int(last_event_id) and stream == stream_id and message:
                await send_callback(EventMessage(message, str(number)))
        return stream_id


def guarded(app, modern):
    async def guard(scope, receive, send):
        headers = dict(scope["headers"])
        if headers.get(b"authorization") != f"Bearer {TOKEN}".encode():
            await Response(status_code=401)(scope, receive, send)
        elif not modern and headers.get(b"mcp-protocol-version") == b"2026-07-28":
            await Response("Unsupported protocol version", 400)(scope, receive, send)
        else:
            await app(scope, receive, send)

    return guard


def serve_http(certificate):
    endpoints = {
        "modern": {},
        "stateful": {},
        "json": {"json_response": True},
        "stateless": {"stateless_http": True},
        "resumable": {"event_store": Replay(), "retry_interval": 10},
    }
    servers = {name: build() for name in endpoints}
    routes = [
        Mount(f"/{name}", guarded(servers[name].streamable_http_app(**options), name == "modern"))
        for name, options in endpoints.items()
    ]

    @contextlib.asynccontextmanager
    async def lifespan(_):
        async with contextlib.AsyncExitStack() as stack:
            for server in servers.values():
                await stack.enter_async_context(server.session_manager.run())
            yield

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(listener.getsockname()[1], flush=True)
    threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
    app = Starlette(routes=routes, lifespan=lifespan)
    uvicorn.Server(uvicorn.Config(app, log_level="error", ssl_certfile=certificate)).run([listener])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--http", action="store_true")
    parser.add_argument("--tls")
    options = parser.parse_args()
    if options.http:
        serve_http(options.tls)
    else:
        build().run()
