from contextlib import asynccontextmanager
from functools import partial

import httpx2
import pytest
import trio

from actors.runs.gateway import Gateway


@asynccontextmanager
async def gateway_to(answer):
    """A function that posts through a gateway, behind which `answer` stands."""
    [listener] = await trio.open_tcp_listeners(0, host="127.0.0.1")
    async with (
        listener,
        httpx2.AsyncClient(transport=httpx2.MockTransport(answer)) as outside,
        httpx2.AsyncClient(trust_env=False, verify=False, timeout=30) as inside,
        trio.open_nursery() as serving,
    ):
        serving.start_soon(Gateway(outside, "http://hub.invalid", ("/mcp",), patience=30).serve, listener)
        yield partial(inside.post, f"http://127.0.0.1:{listener.socket.getsockname()[1]}/mcp")
        serving.cancel_scope.cancel()


@pytest.mark.parametrize(
    ("failure", "status", "tries"), [(httpx2.ConnectError, 200, 2), (httpx2.ReadError, 502, 1)]
)
async def test_only_a_request_that_never_left_is_tried_again(failure, status, tries):
    heard = []

    def answer(request):
        heard.append(request)
        if len(heard) == 1:
            raise failure("down")
        return httpx2.Response(200)

    async with gateway_to(answer) as post:
        assert ((await post()).status_code, len(heard)) == (status, tries)


async def test_open_requests_share_one_limit_on_their_size(monkeypatch):
    monkeypatch.setattr("actors.runs.gateway._MAX_REQUEST_BYTES", 100)
    meanwhile = []

    async def answer(request):
        if len(request.content) == 60:
            meanwhile.extend([(await post(content=b"x" * size)).status_code for size in (40, 50, 101)])
        return httpx2.Response(200)

    async with gateway_to(answer) as post:
        await post(content=b"x" * 60)
        assert (await post(content=b"x" * 50)).status_code == 200
    assert meanwhile == [200, 429, 413]
