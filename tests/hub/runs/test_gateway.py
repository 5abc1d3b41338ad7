import httpx2
import pytest
import trio

from actors.runs.gateway import Gateway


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

    [listener] = await trio.open_tcp_listeners(0, host="127.0.0.1")
    async with (
        listener,
        httpx2.AsyncClient(transport=httpx2.MockTransport(answer)) as outside,
        httpx2.AsyncClient(trust_env=False, verify=False) as inside,
        trio.open_nursery() as serving,
    ):
        serving.start_soon(Gateway(outside, "http://hub.invalid", ("/mcp",), patience=30).serve, listener)
        reply = await inside.post(f"http://127.0.0.1:{listener.socket.getsockname()[1]}/mcp")
        serving.cancel_scope.cancel()
    assert (reply.status_code, len(heard)) == (status, tries)
