import base64
import hashlib
import hmac
import json
from contextlib import asynccontextmanager, suppress
from functools import partial

import h11
import pytest
import trio

from store.bots.deliveries import PAUSES
from store.ids import MINUTE
from store.profiles import Profiles, parse
from store.upkeep.verifying import verify
from tests.hub.bots import steps
from tests.hub.bots.steps import ON_WEBHOOK, runs
from tests.hubs import local_hub, refused

KEY = b"thirty-two bytes of signing key."
SIGNING_KEY = f"whsec_{base64.b64encode(KEY).decode()}"


@asynccontextmanager
async def receiver(*statuses):
    """A webhook's profile and the requests that it gets. The last status repeats; None is no answer."""
    got = []

    async def serve(stream):
        connection, events = h11.Connection(h11.SERVER), []
        while not isinstance(event := connection.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                connection.receive_data(await stream.receive_some())
            else:
                events.append(event)
        status = statuses[min(len(got), len(statuses) - 1)]
        got.append((dict(events[0].headers), b"".join(part.data for part in events[1:])))
        if status is None:
            await trio.sleep_forever()
        with suppress(trio.BrokenResourceError):
            await stream.send_all(b"HTTP/1.1 %d -\r\nLocation: /moved\r\nContent-Length: 0\r\n\r\n" % status)

    async with trio.open_nursery() as nursery:
        [listener] = await nursery.start(partial(trio.serve_tcp, serve, 0, host="127.0.0.1"))
        yield (
            {"url": f"http://127.0.0.1:{listener.socket.getsockname()[1]}/in", "signing_key": SIGNING_KEY},
            got,
        )
        nursery.cancel_scope.cancel()


async def cancelled_run(hub, owner, profile):
    Profiles(hub.folder.profiles).write("chat", profile)
    bot_id = await steps.start(hub, owner, ON_WEBHOOK, webhooks=["chat"])
    (hub.folder.profiles / "chat.toml").unlink()  # the approved copy serves
    await (await steps.sender(owner, bot_id))("1")
    [run] = await runs(hub, owner, bot_id)
    await owner.post(f"/v1/tasks/{run['taskId']}/cancel")
    return bot_id


async def after_attempts(hub, api, bot_id, count):
    await steps.until(hub, lambda: hub.services.db.value("SELECT attempts FROM webhook_deliveries") == count)
    [delivery] = (await runs(hub, api, bot_id))[0]["deliveries"]
    return delivery["status"], delivery["failure"]


async def test_a_result_is_signed_and_tried_again_until_it_arrives_and_no_redirect_is_followed(hub, ana):
    async with receiver(307, 204) as (profile, got):
        bot_id = await cancelled_run(hub, ana, profile)
        assert await after_attempts(hub, ana, bot_id, 1) == ("pending", "HTTP 307")
        await hub.skip(PAUSES[0])
        assert await after_attempts(hub, ana, bot_id, 2) == ("delivered", None)
    [(first, _), (headers, body)] = got
    signed = b".".join([first[b"webhook-id"], headers[b"webhook-timestamp"], body])
    assert headers[b"webhook-signature"] == b"v1," + base64.b64encode(
        hmac.digest(KEY, signed, hashlib.sha256)
    )
    message = json.loads(body)
    assert (message["type"], message["data"]["bot"]) == ("task.cancelled", "nightly")
    assert [event["type"] for event in await steps.notifications(ana)] == ["bot.started"]


async def test_a_receiver_that_keeps_failing_is_given_up(hub):
    await steps.prepare(hub)
    async with receiver(None, 500) as (profile, got):
        bot_id = await cancelled_run(hub, hub.admin, profile | {"timeout": 0.5})
        assert await after_attempts(hub, hub.admin, bot_id, 1) == ("pending", "no answer in time")
        for attempts, pause in enumerate(PAUSES, start=2):
            await hub.skip(pause)
            ended = await after_attempts(hub, await hub.person("admin", "administrator"), bot_id, attempts)
    assert (ended, len(got)) == (("failed", "HTTP 500"), 8)


async def test_a_delivery_that_a_crash_cut_off_is_sent_again_under_its_id(tmp_path):
    async with receiver(None, 200) as (profile, got):
        async with local_hub(tmp_path) as hub:
            await steps.prepare(hub)
            bot_id = await cancelled_run(hub, hub.admin, profile)
            await steps.until(hub, lambda: got)
        async with local_hub(tmp_path) as hub:
            await hub.skip(MINUTE)
            assert await after_attempts(hub, hub.admin, bot_id, 1) == ("delivered", None)
    assert got[0][0][b"webhook-id"] == got[1][0][b"webhook-id"]


async def test_reviewers_see_a_webhooks_address_and_never_its_key_and_it_is_no_provider(hub, ana):
    async with receiver(200) as (profile, got):
        written = Profiles(hub.folder.profiles).write("chat", profile)
        proposal = await steps.propose(ana, ON_WEBHOOK, webhooks=["chat"])
        with refused("INVALID_PROFILE", "webhook"):
            await hub.admin.post("/v1/providers", name="chat", profile="chat")
    path = f"/v1/approvals/{proposal['approvalId']}"
    reviewed = repr([await hub.admin.get(path), written, written.settings()])
    assert (profile["url"] in repr(await hub.admin.get(path)), SIGNING_KEY in reviewed, got) == (
        True,
        False,
        [],
    )
    assert profile["url"] not in repr(await ana.get(path))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('url = "https://chat.example.com"\nsigning_key = "c2hvcnQ="', "24 to 66 random bytes"),
        (f'url = "http://chat.example.com"\nsigning_key = "{SIGNING_KEY}"', "must be https"),
        (
            f'url = "https://chat.example.com"\nshared = true\nsigning_key = "{SIGNING_KEY}"',
            "takes no shared",
        ),
    ],
)
def test_a_faulty_webhook_profile_is_refused_with_its_cause(text, cause):
    with refused("INVALID_PROFILE", cause):
        parse("chat", text.encode())


async def test_verify_misses_the_approved_copy_of_a_webhooks_profile(hub, ana):
    profile = {"url": "http://127.0.0.1:1/never-called", "signing_key": SIGNING_KEY}
    digest = Profiles(hub.folder.profiles).write("chat", profile).digest
    await steps.add(hub, ana, ON_WEBHOOK, webhooks=["chat"])
    assert verify(hub.folder, lambda *_: None)["problems"] == []

    (hub.folder.profiles / ".kept" / digest).unlink()
    [problem] = verify(hub.folder, lambda *_: None)["problems"]
    assert "profile of the bot nightly" in problem
