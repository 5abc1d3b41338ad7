"""The hub's web stack with nothing behind it: no call through the hub can be cheaper than this route."""

import sys

import msgspec
import trio
from hypercorn.config import Config
from hypercorn.trio import serve
from quart import Response, request
from quart_trio import QuartTrio

app = QuartTrio(__name__)


@app.post("/mcp")
async def echo() -> Response:
    call = msgspec.json.decode(await request.get_data())
    result = {"content": [{"type": "text", "text": f"echo:{call['params']['arguments']['text']}"}]}
    reply = {"jsonrpc": "2.0", "id": call["id"], "result": result}
    return Response(msgspec.json.encode(reply), content_type="application/json")


if __name__ == "__main__":
    config = Config.from_mapping(bind=f"127.0.0.1:{sys.argv[1]}", keep_alive_max_requests=sys.maxsize)
    trio.run(serve, app, config)
