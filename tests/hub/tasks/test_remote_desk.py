"""A remote worker's steps across a proxy that loses replies, and a hub that is busy or restarts."""

import httpx2
import pytest
import trio

from hub.remote.desk import RemoteDesk
from hub.remote.shift import Shift
from store.errors import Code, HubError
from store.outcomes import Answered, Question
from tests.hubs import Api, local_hub, reached, refused
from tests.upstreams import until

QUESTION = Question({"who": {"message": "Who?"}, "why": {"message": "Why?"}})


class Proxy(httpx2.AsyncBaseTransport):
    """It passes a request on to `hub`. Steps in `lose` are done but time out, and those in `refuse` are not done."""

    def __init__(self, hub):
        self.hub, self.lose, self.refuse, self.seen = hub, set(), set(), []
        self.refusal = HubError(Code.RATE_LIMITED, "Busy.")

    async def handle_async_request(self, request):
        self.seen.append(step := request.url.path.rpartition("/")[2])
        if self.hub is None:
            return httpx2.Response(502)
        if step in self.refuse:
            self.refuse.remove(step)
            return httpx2.Response(self.refusal.code.status, json={"error": self.refusal.to_json()})
        reply = await Api(self.hub.anonymous.http, self.token).request(
            "POST", request.url.path, request.content
        )
        if step in self.lose:
            self.lose.remove(step)
            return httpx2.Response(504)
        return httpx2.Response(reply.status_code, content=reply.content)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr("hub.remote.desk._RETRY_SECONDS", 0.005)
    monkeypatch.setattr("hub.remote.shift._RETRY_SECONDS", 0.005)
    monkeypatch.setattr("hub.remote.desk._ANSWERS_POLL_MS", 5)


async def sent_write(hub, upstream):
    await hub.provider("up", upstream.http(), declaration={"workers": ["one"]})
    await hub.admin.submit("up.write")
    proxy = Proxy(hub)
    proxy.token = (await hub.admin.post("/v1/workers", name="one"))["token"]
    desk = RemoteDesk(httpx2.AsyncClient(base_url="http://proxy.test", transport=proxy))
    order, _ = await desk.claim(10_000, (), runs=False)
    await desk.intent(order)
    return proxy, desk, order


async def test_a_question_is_asked_once_and_outlasts_lost_replies_and_a_restart(tmp_path, upstream, nursery):
    answers = trio.open_memory_channel(1)

    async def ask():
        await answers[0].send(await desk.ask(order, QUESTION))

    async with local_hub(tmp_path / "data") as hub:
        proxy, desk, order = await sent_write(hub, upstream)
        proxy.lose = {"ask", "answers"}
        nursery.start_soon(ask)
        await until(lambda: proxy.seen.count("answers") > 2)
        proxy.hub, before = None, len(proxy.seen)
        await until(lambda: len(proxy.seen) > before)
    async with local_hub(tmp_path / "data") as proxy.hub:
        admin = proxy.hub.admin
        assert len((await reached(admin, order.task_id, "waiting-input"))["pendingInputs"]) == 2
        for action in ("decline", "cancel"):
            await admin.post(f"/v1/tasks/{order.task_id}/input", action=action)
        assert await answers[1].receive() == {"who": {"action": "decline"}, "why": {"action": "cancel"}}

        with refused("TARGET_NOT_FOUND"):
            worker = Api(admin.http, proxy.token)
            await worker.post("/v1/leases/answers", fence=order.fence, pendingInputIds=["pin_of_another"])


async def test_a_result_that_a_busy_hub_turns_away_is_offered_again(hub, upstream):
    proxy, desk, order = await sent_write(hub, upstream)
    proxy.refuse = {"report"}
    await desk.report(order, Answered(b'{"content":[]}'))
    assert (await hub.admin.ended(order.task_id))["phase"] == "delivered"


async def test_a_worker_outlasts_a_claim_that_the_hub_fails_at(hub, upstream, nursery):
    proxy, desk, _ = await sent_write(hub, upstream)
    proxy.seen, proxy.refuse, proxy.refusal = [], {"claim"}, HubError(Code.INTERNAL_ERROR, "Failed.")

    nursery.start_soon(Shift(desk, None, 1, runs=False).run)

    await until(lambda: proxy.seen == ["claim", "claim"])
