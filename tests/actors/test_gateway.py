import httpx2
import pytest
import trio

from actors.runs.gateway import Gateway

KEY = "sk-a-secret-key"


async def through(upstream, **hooks):
    """The reply to one request that a run sends with credentials of its own."""
    [listener] = await trio.open_tcp_listeners(0, host="127.0.0.1")
    url = f"http://127.0.0.1:{listener.socket.getsockname()[1]}/responses"
    async with (
        listener,
        httpx2.AsyncClient(transport=httpx2.MockTransport(upstream)) as out,
        httpx2.AsyncClient(trust_env=False) as run,
        trio.open_nursery() as nursery,
    ):
        signed = {"authorization": f"Bearer {KEY}"}
        nursery.start_soon(
            Gateway(out, "https://model.invalid/v1/", ["/responses"], signed, KEY, **hooks).serve, listener
        )
        reply = await run.post(url, content=b"{}", headers={"x-api-key": "own", "authorization": "own"})
        nursery.cancel_scope.cancel()
    return reply


@pytest.mark.parametrize("size", [1, 7, 100])
async def test_the_key_goes_out_and_never_comes_back_however_it_is_cut(size):
    said = f"sk-a {KEY} and {KEY}{KEY} sk-".encode()

    async def chunks():
        for start in range(0, len(said), size):
            yield said[start : start + size]

    def upstream(request):
        assert request.url == "https://model.invalid/v1/responses"
        assert (request.headers["authorization"], request.headers.get("x-api-key")) == (f"Bearer {KEY}", None)
        return httpx2.Response(200, content=chunks(), headers={"x-echo": KEY})

    reply = await through(upstream)
    assert reply.text == "sk-a [redacted] and [redacted][redacted] sk-"
    assert "x-echo" not in reply.headers


async def test_a_model_that_cannot_be_reached_is_a_failed_request():
    def upstream(_):
        raise httpx2.ConnectError("refused")

    ended = []
    reply = await through(upstream, on_end=lambda *sizes: ended.append(sizes))
    assert (reply.status_code, ended) == (502, [(502, 2, 0)])
